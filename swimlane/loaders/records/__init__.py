"""The records file, generations R1 to R6."""
