"""Where in time: the layers and stages of a run, and windows of it."""
