"""A head start: before A3C, the actor learns to do as a teacher does."""

import numpy as np
from numpy.typing import NDArray

from portfolio.actions import INVESTED_AFTER
from training.a3c.worker import Worker
from training.adam import FlatAdam

_BATCH_WEEKS = 64
_LEARNING_RATE = 0.02
_DOUBT = 0.05  # left for the other position, so that A3C still explores it


def imitate(worker: Worker, invests: NDArray[np.bool_], steps: int) -> None:
    """Minimise the cross-entropy with the position that `invests` gives for each week."""
    observations = worker.job.game.observations
    agrees = invests[:, None, None] == INVESTED_AFTER
    wanted = np.where(agrees, 1 - _DOUBT, _DOUBT)
    wanted /= np.where(agrees, agrees.sum(-1, keepdims=True), (~agrees).sum(-1, keepdims=True))
    adam = FlatAdam.over(worker.weights, _LEARNING_RATE)
    rng = np.random.default_rng(worker.job.seed)
    for weeks in rng.integers(len(invests), size=(steps, _BATCH_WEEKS)):
        logits = worker.actor.forward(observations[weeks].reshape(2 * _BATCH_WEEKS, -1))
        chances = np.exp(logits - logits.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        worker.actor.backward((chances - wanted[weeks].reshape(chances.shape)) / len(chances))
        adam.step(worker.gradient)
        worker.weights[:] = adam.weights
