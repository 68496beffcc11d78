"""The dependency graph as text, DOT and SVG."""
