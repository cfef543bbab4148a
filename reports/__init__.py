"""Metrics, statistics, charts and HTML, from plain frames."""
