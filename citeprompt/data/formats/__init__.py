"""One module a table format. Each has `rows(path)`, which yields every row with its line."""
