"""Frozen settings, the presets, the home folder and the error family."""
