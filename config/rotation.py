"""Settings of sector rotation: what the policy sees, what it is rewarded for, and PPO."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from config.backbone import BackboneSettings
from config.base import Frozen
from config.learning import Preset
from config.trading import MarketSettings, Universe, split_at_commas

ShareOf = Literal["traded_value", "market_cap"]
RotationReward = Literal["excess_return", "risk_adjusted", "leaders"]
SectorFeature = Literal[
    "sma_10_days",
    "sma_20_days",
    "sma_50_days",
    "change_5_days",
    "change_10_days",
    "deviation_20_days",
    "capital_share",
    "return_5_days",
    "return_21_days",
    "return_63_days",
    "return_126_to_21_days_ago",
    "return_252_to_21_days_ago",
    "above_200_day_mean",
    "below_252_day_high",
    "volatility_21_days",
    "volatility_126_days",
    "beta_126_days",
]


class RotationSettings(Frozen):
    """The [rotation] section of a preset."""

    step: Literal["week", "day"] = Field("week", description="How often it decides")
    features: Annotated[tuple[SectorFeature, ...], BeforeValidator(split_at_commas)] = Field(
        min_length=1, description="What the policy sees of each sector"
    )
    window: int = Field(ge=1, le=64, description="Steps of features that a decision reads")
    share_of: ShareOf = Field("traded_value", description="What capital share is a share of")
    scorer: Literal["shared", "joint"] = Field(
        "shared",
        description="One network that scores each sector against its peers, or the paper's: "
        "all sectors in one input, and an output for each and for a dummy class",
    )
    prior: Annotated[dict[SectorFeature, float], BeforeValidator(lambda v: v or {})] = Field(
        {}, description="The rule that a shared scorer starts from, as feature weights, or none"
    )
    hold_bonus: float = Field(0.0, description="What being held adds to a score at the start")
    members: int = Field(1, ge=1, le=100, description="Scorers whose scores are averaged")
    reward: RotationReward = Field("excess_return", description="What a pick is paid for")
    draws: int | None = Field(
        None, ge=1, description="Sectors drawn for each action in training. Unset: top"
    )

    @model_validator(mode="after")
    def _prior_names_features(self) -> Self:
        if len(set(self.features)) < len(self.features):
            raise ValueError("features names one more than once")
        if unseen := [name for name, w in self.prior.items() if w and name not in self.features]:
            raise ValueError(
                f"prior weighs {', '.join(unseen)}, which features leaves out; "
                "set that weight to 0, or rotation.prior=none"
            )
        if self.scorer == "joint" and (any(self.prior.values()) or self.hold_bonus):
            raise ValueError("a joint scorer has no prior or hold_bonus; set them to none and 0")
        return self


class PpoSettings(Frozen):
    """The [ppo] section of a preset. The defaults are the sector paper's, where it gives them."""

    epochs: int = Field(100, ge=1, description="Passes over the training period, each a rollout")
    updates: int = Field(10, ge=1, description="PPO epochs on each rollout")
    batch_size: int = Field(64, ge=1, description="Steps in a minibatch")
    baskets: int = Field(1, ge=1, le=1024, description="Actions sampled at each step")
    actor_rate: float = Field(3e-4, gt=0, le=1, description="The actor's learning rate")
    critic_rate: float = Field(1e-3, gt=0, le=1, description="The critic's learning rate")
    discount: float = Field(0.99, ge=0, le=1, description="Gamma")
    gae_lambda: float = Field(0.95, ge=0, le=1, description="Lambda of the advantage estimate")
    clip: float = Field(0.2, gt=0, lt=1, description="How far a probability ratio may move")
    entropy_bonus: float = Field(0.01, ge=0, description="Weight of the entropy in the loss")
    max_grad_norm: float = Field(0.5, gt=0, description="Longer gradients are cut to this")
    weight_decay: float = Field(0.0, ge=0, description="AdamW's pull of the weights toward zero")
    bfloat16: bool = Field(
        False, description="Train with 16-bit products where the CPU has them. qnn never does"
    )
    validation_share: float = Field(
        0.0, ge=0, le=0.5, description="The last part of the steps, kept for stopping early"
    )
    patience: int = Field(5, ge=1, description="Epochs without a better validation reward")


class RotationPreset(Preset):
    """Hold the best `top` of a universe, equally."""

    task: Literal["rotation"] = "rotation"
    universe: Universe = Field(description="What to pick from; by default market.universe")
    top: int = Field(ge=1, description="How many to hold; by default market.top")
    rotation: RotationSettings
    backbone: BackboneSettings = Field(default_factory=BackboneSettings)
    ppo: PpoSettings = Field(default_factory=PpoSettings)

    @classmethod
    def from_home(cls, market: MarketSettings) -> dict[str, Any]:
        return super().from_home(market) | {"universe": market.universe, "top": market.top}

    @model_validator(mode="after")
    def _draws_no_more_than_it_holds(self) -> Self:
        if (self.rotation.draws or 0) > self.top:
            raise ValueError(f"rotation.draws must be at most top ({self.top})")
        return self
