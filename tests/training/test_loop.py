import math

import pytest
import torch

from config.errors import TrainingError
from training.checkpoint import Checkpoint
from training.loop import Round, Run, train


class Scripted:
    """Its weights are the number of its last round, and its scores are given."""

    def __init__(self, *scores):
        self.scores, self.round = scores, None

    def train_round(self, number):
        self.round = number
        return Round(10, [number, number + 1])

    def validate(self):
        return self.scores[self.round] if self.scores else None

    def state_dict(self):
        return {"round": self.round}

    def load_state_dict(self, state):
        self.round = state["round"]


def test_each_member_stops_on_its_own_and_ends_at_its_best_round():
    early, late = Scripted(1, 3, 2, 3, 9, 9), Scripted(1, 0, 2, 1, 4, 0)
    record = train([early, late], n_rounds=6, patience=2, run=Run())
    assert (early.round, late.round, record.steps) == (1, 4, 100)
    assert record.final_reward == (1.5 + 4.5) / 2
    assert record.curves["validation"] == {2: 1, 4: 1.5, 6: 2, 8: 2, 10: 4, 12: 0}


def test_without_validation_every_round_runs_and_the_last_is_kept():
    learner = Scripted()
    record = train([learner], n_rounds=2, patience=1, run=Run())
    assert (learner.round, record.final_reward) == (1, 1.5)
    assert record.curves == {"reward": {1: 0, 2: 1, 3: 1, 4: 2}}


def test_divergence_is_an_error():
    with pytest.raises(TrainingError, match="diverged"):
        train([Scripted(1, math.nan)], n_rounds=2, patience=5, run=Run())


@pytest.mark.parametrize("keep", [0, 0.5])
def test_a_damaged_checkpoint_says_what_to_do(tmp_path, keep):
    checkpoint = Checkpoint(tmp_path / "run", every_seconds=0)
    train([Scripted()], 1, 1, Run(checkpoint=checkpoint))
    content = checkpoint.path.read_bytes()
    checkpoint.path.write_bytes(content[: int(keep * len(content))])
    with pytest.raises(TrainingError, match="Delete it"):
        train([Scripted()], 1, 1, Run(checkpoint=checkpoint))


def test_a_pickle_is_never_read_as_a_checkpoint(tmp_path):
    checkpoint = Checkpoint(tmp_path / "run")
    torch.save({"rounds": 1}, checkpoint.path)
    with pytest.raises(TrainingError, match="Delete it"):
        checkpoint.read()
