"""What held each row back? The recorded schedule, its critical path, waits and slack."""
