"""The dependency graph: `deps.json` and `submit_trace.bin`."""
