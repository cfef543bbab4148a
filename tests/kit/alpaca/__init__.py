"""A stateful stand-in for Alpaca's paper trading API, which the real SDK talks to on loopback."""
