"""The data of the interactive timeline, which `assets/timeline/` draws."""
