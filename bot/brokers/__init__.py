"""Where orders go: the simulated broker, and Alpaca's paper account."""
