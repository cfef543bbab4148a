"""From a preset to a policy. Between `load_data` and `save`, nothing touches the disk."""

import hashlib
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np

from config.errors import DataError
from config.home import Home
from config.preset import AnyPreset
from config.progress import OnProgress
from config.settings import Settings
from config.trading import Costs
from market.coverage import fitting_calendar
from market.store import Store
from market.view import Market
from models.card import Card
from models.saved import save_trained
from models.trained import TrainedPolicy
from portfolio.policy import PolicySpec, market_for
from training import rotation, timing
from training.checkpoint import Checkpoint
from training.forecasting import Forecasts
from training.loop import Run
from training.repeatable import seeded


@dataclass(frozen=True)
class Fitted:
    policy: TrainedPolicy
    card: Card


def spec_of(preset: AnyPreset, name: str) -> PolicySpec:
    """What a policy of this preset will read and hold. It has no training dates yet."""
    if preset.task == "rotation":
        return rotation.spec_of(preset, name)
    return timing.spec_of(preset, name)


def load_data(
    preset: AnyPreset, store: Store, settings: Settings, until: date | None = None
) -> tuple[AnyPreset, Market]:
    """The preset with its symbols as they are stored, and its market to `until` or the end."""
    if preset.task == "rotation":
        preset = preset.model_copy(update={"universe": store.expand(preset.universe)})
    elif not preset.market.index.startswith("@"):
        inputs = preset.market.model_copy(update={"index": store.expand([preset.market.index])[0]})
        preset = preset.model_copy(update={"market": inputs})
    preset = _on_its_exchange(preset, store, settings)
    market = market_for(spec_of(preset, preset.name), store, settings)
    if until and until < market.day(0):
        raise DataError(f"The data starts on {market.day(0)}.", "Choose a later --until.")
    return preset, market.until(until) if until else market


def _on_its_exchange(preset: AnyPreset, store: Store, settings: Settings) -> AnyPreset:
    """The home's calendar is only a default, and gives way where the dates clearly fit another."""
    first = spec_of(preset, preset.name).universe[0]
    if preset.calendar != settings.market.calendar or not store.has(first):
        return preset
    fitting = fitting_calendar(store.read(first).days, preset.calendar)
    return preset.model_copy(update={"calendar": fitting})


def fit(
    preset: AnyPreset,
    market: Market,
    forecasts: Forecasts | None,
    costs: Costs,
    seed: int,
    name: str,
    on_progress: OnProgress | None = None,
    checkpoint: Checkpoint | None = None,
) -> Fitted:
    """Train on all of `market`. `forecasts` come from `fit_forecasts` on that same market."""
    spec = spec_of(preset, name).model_copy(update={"trained_until": market.day(-1)})
    run = Run(on_progress, checkpoint)
    policy: TrainedPolicy
    with seeded(seed):
        if preset.task == "rotation":
            policy, record = rotation.fit(preset, spec, market, forecasts, costs, seed, run)
        else:
            policy, record = timing.fit(preset, spec, market, forecasts, costs, seed, run)
    card = Card(
        spec=policy.spec,
        preset=preset,
        seed=seed,
        features=policy.features,
        data_hash=data_hash(market),
        record=record,
        forecast_scores=forecasts.scores if forecasts else {},
    )
    return Fitted(policy, card)


def save(home: Home, fitted: Fitted, now: datetime) -> Card:
    return save_trained(home, fitted.policy, fitted.card, now)


def checkpoint_for(
    home: Home, preset: AnyPreset, market: Market, costs: Costs, seed: int
) -> Checkpoint:
    """A run resumes only from one with the same settings, data and seed."""
    run = f"{preset.model_dump_json()} {data_hash(market)} {costs.model_dump_json()} {seed}"
    digest = hashlib.sha256(run.encode()).hexdigest()[:16]
    return Checkpoint(home.checkpoints / f"{digest}.safetensors")


def data_hash(market: Market) -> str:
    """Of every value that training can read."""
    digest = hashlib.sha256(market.days.tobytes())
    tables = (market.open, market.close, market.level, market.traded_value, market.market_cap)
    for values in (*tables, market.cash_rate, *(one.values for one in market.series.values())):
        digest.update(np.nan_to_num(values, nan=-1.0).tobytes())  # NaN has many bit patterns
    return digest.hexdigest()
