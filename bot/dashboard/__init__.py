"""The read-only dashboard, which the service runs in a thread."""
