"""The analysis of a part of a run: `--from`, `--to` and `--layer`."""
