"""The device's clock and the host's."""
