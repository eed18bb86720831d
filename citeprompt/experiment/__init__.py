"""Runs over seeds, their metrics, and comparisons between them."""
