"""What every trained policy has, beside what any policy has."""

from typing import Protocol

from torch import nn

from portfolio.policy import Policy


class TrainedPolicy(Policy, Protocol):
    """Built from a spec and a preset alone, so that loading is filling in `network`."""

    @property
    def network(self) -> nn.Module:
        """Every module that decides, with its scalers and forecaster, in float64."""

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the network's inputs, in order."""
