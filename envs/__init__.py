"""Rewards and environments: one batched step function each, which Gymnasium wraps."""
