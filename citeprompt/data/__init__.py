"""Labelled tables, the benchmarks, splits and k-shot sampling."""
