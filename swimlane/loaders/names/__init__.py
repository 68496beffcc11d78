"""Kernel names: name maps and `kernel_config.py`."""
