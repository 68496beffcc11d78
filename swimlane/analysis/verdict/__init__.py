"""The figures of a launch in words: what limits it, why, and what the capture cannot tell."""
