"""Checks across schemes, published claims, and the search for an unknown coding."""
