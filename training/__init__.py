"""A3C, PPO, fitting the forecaster, walk-forward studies."""
