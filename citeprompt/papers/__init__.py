"""Readers that turn each paper format into one `Paper`."""
