"""Proximal policy optimisation, and the experiment of the sector paper."""
