"""A function for each command. It names its options, calls the API, and chooses how to show the result."""
