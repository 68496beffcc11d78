"""Many captures at once: a job for each, its cache, and the pool that runs them."""
