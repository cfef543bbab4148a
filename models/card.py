"""A trained policy's card: all that is known about it but its weights. It needs no torch."""

import json
from datetime import datetime

from pydantic import Field

from config.base import Frozen, did_you_mean
from config.errors import PolicyError
from config.home import Home, checked_name
from config.preset import AnyPreset
from portfolio.policy import PolicySpec
from portfolio.rules import RULE_NAMES

FORMAT_VERSION = 1
CARD_FILE, WEIGHTS_FILE = "card.json", "weights.safetensors"
IF_DAMAGED = "Restore it from a backup, or train it again under a new name."


class ForecastScore(Frozen):
    """How well next week's return was forecast, on weeks that the forecaster had not seen."""

    weeks: int
    rmse: float  # in percentage points
    correlation: float | None  # None for a forecast that never changes
    direction: float  # the share of weeks with the right sign


class Record(Frozen):
    """How training went."""

    steps: int = 0  # environment steps taken
    final_reward: float | None = None  # the mean training reward in the round that was kept
    baseline_rewards: dict[str, float] = Field({}, description="Of rules that learn nothing")
    curves: dict[str, dict[int, float]] = Field({}, description="By episode, or by epoch")
    validation: dict[str, float] = Field({}, description="On the weeks that stopped training")
    parameters: dict[str, int] = Field({}, description="Counts of weights, by kind")


class Card(Frozen):
    """With the same data, `preset` and `seed` train the policy again."""

    format_version: int = FORMAT_VERSION
    spec: PolicySpec
    preset: AnyPreset
    seed: int
    features: tuple[str, ...]  # in the order that the network takes them
    data_hash: str
    record: Record
    forecast_scores: dict[str, ForecastScore] = Field({}, description="The LSTM's, and baselines'")
    saved_at: datetime | None = None
    weights_hash: str = ""


def trained_names(home: Home) -> list[str]:
    """Every policy folder in the home, sound or not. Half-written ones start with a dot."""
    return sorted(path.name for path in home.policies.glob("[!.]*") if path.is_dir())


def read_card(home: Home, name: str) -> Card:
    folder = home.policies / checked_name(name, "policy")
    if not folder.is_dir():
        hint = did_you_mean(name, [*trained_names(home), *RULE_NAMES])
        raise PolicyError(f"There is no policy called {name}.", hint)
    try:
        values = json.loads((folder / CARD_FILE).read_bytes())
        if values["format_version"] > FORMAT_VERSION:
            raise PolicyError(
                f"The policy {name} was saved by a newer ketfolio.", "Upgrade to use it."
            )
        values["spec"]["name"] = name  # the folder may have been copied under another name
        return Card.model_validate(values)
    except (OSError, ValueError, KeyError, TypeError):
        raise PolicyError(
            f"The policy {name} is damaged: its {CARD_FILE} is missing or cannot be read.",
            IF_DAMAGED,
        ) from None
