"""Designs, fits, tests and means. Knows nothing of files or config."""
