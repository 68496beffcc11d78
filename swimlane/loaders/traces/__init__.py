"""Finished JSON traces, the runtime's and our own, read back as captures."""
