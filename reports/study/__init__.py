"""The statistics and the page of a walk-forward study."""
