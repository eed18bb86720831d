"""Pages, plots and output formats."""
