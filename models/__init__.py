"""Circuits and their engine, backbones, the forecaster and the saved policy."""
