"""Walk-forward studies and the search for settings."""
