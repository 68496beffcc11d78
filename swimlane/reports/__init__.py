"""Results to text, tables, plots and HTML."""
