"""DataFrames of captures and of result records."""
