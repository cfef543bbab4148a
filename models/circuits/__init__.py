"""Quantum circuits: written once in PennyLane, compiled into fast torch layers."""
