"""Made-up tapes for the rotation environment."""

import numpy as np

from envs.rotation import RotationTape

BACKBONES = ("lstm", "transformer", "qnn", "qrwkv", "qasa")


def random_tape(steps=40, sectors=8, draws=3, window=2, *, dummy=False, cost=0.05, seed=0):
    """Random payoffs, with sector 0 masked in the first half."""
    rng = np.random.default_rng(seed)
    eligible = np.ones((steps, sectors + dummy), dtype=bool)
    eligible[: steps // 2, 0] = False
    return RotationTape(
        days=np.datetime64("2020-01-03") + 7 * np.arange(steps),
        table=rng.normal(size=(steps + window - 1, sectors, 2)),
        windows=np.arange(steps)[:, None] + np.arange(window),
        state=rng.normal(size=(steps, 1)),
        eligible=eligible,
        payoffs=rng.normal(size=eligible.shape),
        cost=cost,
        draws=draws,
    )
