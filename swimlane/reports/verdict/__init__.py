"""An analysis in words: what limits the run, why, and what the capture cannot tell."""
