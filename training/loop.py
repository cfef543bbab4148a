"""The loop that every learner runs in: progress, curves, stopping early and resuming."""

import copy
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
from torch import Tensor, nn

from config.errors import TrainingError
from config.progress import OnProgress
from models.card import Record
from models.circuits.tools import circuit_layers
from training.checkpoint import Checkpoint


class Round(NamedTuple):
    steps: int  # environment steps taken
    rewards: Sequence[float]  # one for each episode or epoch


class Learner(Protocol):
    """Seed each round from its number, and a resumed run equals an unbroken one."""

    def train_round(self, number: int) -> Round: ...

    def validate(self) -> float | None:
        """A score on weeks that are not trained on, higher when better; None if there are none."""

    def state_dict(self) -> dict[str, Any]:
        """Weights and optimiser, as tensors and plain values."""

    def load_state_dict(self, state: dict[str, Any]) -> None: ...


@dataclass(frozen=True)
class Run:
    """Who watches a run, and where it can be resumed from."""

    on_progress: OnProgress | None = None
    checkpoint: Checkpoint | None = None


@dataclass
class _History:
    """One learner's rounds so far."""

    steps: int = 0
    rewards: list[float] = field(default_factory=list)
    scores: list[tuple[int, float]] = field(default_factory=list)  # after so many rewards
    kept_reward: float = 0.0
    best: dict[str, Any] | None = None
    rounds_since_best: int = 0

    def advance(self, learner: Learner, number: int) -> None:
        steps, rewards = learner.train_round(number)
        score = learner.validate()
        # A broken network still picks something, so its rewards can look ordinary.
        if not _is_finite(learner.state_dict()) or not np.isfinite([*rewards, score or 0.0]).all():
            raise TrainingError("Training diverged.", "Lower the learning rate or weight decay.")
        self.steps += steps
        self.rewards += map(float, rewards)
        if score is not None:
            improved = all(score > earlier for _, earlier in self.scores)
            self.scores.append((len(self.rewards), float(score)))
            if not improved:
                self.rounds_since_best += 1
                return
            self.best, self.rounds_since_best = copy.deepcopy(learner.state_dict()), 0
        self.kept_reward = float(np.mean(rewards))


def train(learners: Sequence[Learner], n_rounds: int, patience: int, run: Run) -> Record:
    """Train the members of an ensemble side by side, and leave each at its best round.

    A member stops after `patience` rounds without a better validation score.
    """
    first, histories = 0, [_History() for _ in learners]
    if run.checkpoint and (saved := run.checkpoint.read()):
        first, histories = saved["rounds"], [_History(**one) for one in saved["histories"]]
        for learner, state in zip(learners, saved["learners"], strict=True):
            learner.load_state_dict(state)
    members = list(zip(learners, histories, strict=True))
    report = run.on_progress or (lambda what, done, total: None)
    for number in range(first, n_rounds):
        report("Training", number, n_rounds)
        for learner, history in members:
            if history.rounds_since_best < patience:
                history.advance(learner, number)
        if all(history.rounds_since_best >= patience for history in histories):
            break
        if run.checkpoint and run.checkpoint.is_due():
            states = [learner.state_dict() for learner in learners]
            run.checkpoint.write(
                {"rounds": number + 1, "histories": [*map(asdict, histories)], "learners": states}
            )
    report("Training", n_rounds, n_rounds)
    for learner, history in members:
        if history.best is not None:
            learner.load_state_dict(history.best)
    return _record(histories)


def count_parameters(network: nn.Module) -> dict[str, int]:
    """For the record: the trained weights in all, and the angles of circuits."""
    return {
        "total": sum(parameter.numel() for parameter in network.parameters()),
        "circuit": sum(layer.weights.numel() for layer in circuit_layers(network).values()),
    }


def _is_finite(state: object) -> bool:
    if isinstance(state, dict):
        return all(map(_is_finite, state.values()))
    return not isinstance(state, Tensor) or bool(np.isfinite(state.numpy()).all())


def _record(histories: Sequence[_History]) -> Record:
    curves = {
        "reward": _mean_curve([dict(enumerate(one.rewards, 1)) for one in histories]),
        "validation": _mean_curve([dict(one.scores) for one in histories]),
    }
    return Record(
        steps=sum(one.steps for one in histories),
        final_reward=float(np.mean([one.kept_reward for one in histories])),
        curves={name: curve for name, curve in curves.items() if curve},
    )


def _mean_curve(curves: Sequence[dict[int, float]]) -> dict[int, float]:
    """At each point, the mean of the members that were still training."""
    points = {x: [curve[x] for curve in curves if x in curve] for x in max(curves, key=len)}
    return {x: float(f"{sum(ys) / len(ys):.6g}") for x, ys in points.items()}
