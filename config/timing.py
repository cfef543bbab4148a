"""Settings of a policy that times one index, and of the A3C that trains it."""

from typing import Literal, Self

from pydantic import Field, model_validator

from config.base import Frozen
from config.learning import Preset


class NetworkSettings(Frozen):
    """The actor and the critic, which have one shape and share nothing."""

    name: Literal["quantum", "classical", "random"] = Field(
        "quantum", description="A circuit between two linear layers, an MLP, or a die"
    )
    width: int = Field(128, ge=1, le=4096, description="Hidden units of the classical network")
    members: int = Field(1, ge=1, le=100, description="Networks whose targets are averaged")


class RewardSettings(Frozen):
    """What a week's action earns in training."""

    name: Literal["return", "profit"] = Field(
        "return", description="Percent over cash after costs, or the paper's profit on each sale"
    )
    risk_aversion: float = Field(
        0.0, ge=0, le=100, description="An invested week pays half of this times its variance"
    )
    aversion_spread: float = Field(
        1.0, ge=1, le=100, description="The most averse member's aversion over the least's"
    )


class PriorSettings(Frozen):
    """A rule to lean on, because a week's return is nearly all noise. By default none is used."""

    name: Literal["buy-and-hold", "trend", "volatility-target"] = Field(
        "buy-and-hold", description="The rule"
    )
    imitation_steps: int = Field(
        0, ge=0, le=10**5, description="Updates in which the actors copy the rule, before A3C"
    )
    shrinkage: float = Field(
        0.0, ge=0, le=1, description="The share of each week's return that the prior's replaces"
    )
    premium: float = Field(
        0.08, ge=0, le=1, description="The prior's yearly return over cash while the rule invests"
    )


class A3cSettings(Frozen):
    """The defaults are the paper's, or its authors' code's where it is silent."""

    episodes: int = Field(3000, ge=1, le=10**6, description="For each member, at most")
    episode_weeks: int | None = Field(
        None, ge=2, description="Episodes start at random. Unset: each covers all training weeks"
    )
    update_weeks: int = Field(5, ge=1, description="Steps between a worker's updates")
    discount: float = Field(0.9, ge=0, le=1, description="What a reward a week later counts for")
    learning_rate: float = Field(1e-4, gt=0, le=1, description="Of the shared Adam")
    entropy_bonus: float = Field(0.0, ge=0, le=10, description="Keeps the actor exploring")
    workers: int = Field(8, ge=1, le=64, description="As processes, at most one for each core")
    deterministic: bool = Field(False, description="Interleave the workers in one process")
    round_episodes: int = Field(50, ge=1, description="Episodes between validations")
    validation_share: float = Field(
        0.0, ge=0, le=0.5, description="The share of quarters kept for stopping early"
    )
    patience: int = Field(5, ge=1, description="Rounds without a better validation reward")


class TimingPreset(Preset):
    """Each week, hold the index or cash."""

    task: Literal["timing"] = "timing"
    network: NetworkSettings = Field(default_factory=NetworkSettings)
    reward: RewardSettings = Field(default_factory=RewardSettings)
    prior: PriorSettings = Field(default_factory=PriorSettings)
    a3c: A3cSettings = Field(default_factory=A3cSettings)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not self.market.features:
            raise ValueError("market.features must name at least one feature")
        if self.network.members > 1 and not self.a3c.deterministic:
            raise ValueError(
                "each member would start its own worker processes, so set "
                "a3c.deterministic=true or network.members=1"
            )
        if self.reward.name == "profit" and (self.reward.risk_aversion or self.prior.shrinkage):
            raise ValueError(
                "the profit reward has no use for reward.risk_aversion or prior.shrinkage, "
                "so set both to 0"
            )
        return self
