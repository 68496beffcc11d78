"""What a tuner can change. Each kind is a `Change` in a file of its own, and is named in `kinds.KINDS`."""
