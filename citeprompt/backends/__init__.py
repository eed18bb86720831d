"""Backends: each turns labelled citations into a model that scores labels."""
