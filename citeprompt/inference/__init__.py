"""Saved models, and classifying with them."""
