"""One run against another: what changed, where the time went, and whether that is more than jitter."""
