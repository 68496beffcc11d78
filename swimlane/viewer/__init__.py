"""Hand a trace to Perfetto: the local server, links, the notebook's button, and SQL."""
