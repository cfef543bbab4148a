"""Thin commands that import what they need late."""
