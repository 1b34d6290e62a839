"""Schemes as matrices: codes, and the weights on the means that they imply. Pure numpy."""
