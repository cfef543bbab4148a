"""`train` from end to end: from the home's data to a saved policy, resuming if it can."""

from dataclasses import dataclass
from datetime import date, timedelta
from itertools import count

from config.home import Home, name_from
from config.preset import AnyPreset
from config.progress import OnProgress
from config.settings import Settings
from market.clock import Clock
from market.store import Store
from market.view import Market
from models.card import Card
from models.saved import require_free_name
from portfolio.backtest import LOOK_AHEAD_NOTE
from portfolio.policy import Blocked, Policy
from portfolio.sector_inputs import has_prices
from training import pipeline
from training.forecasting import fit_forecasts


@dataclass(frozen=True)
class Trained:
    card: Card
    resumed: bool  # from a checkpoint
    notes: list[str]
    testable: bool  # shares alone can only be trained on


def train_and_save(
    home: Home,
    settings: Settings,
    preset: AnyPreset,
    clock: Clock,
    *,
    name: str | None = None,
    until: date | None = None,
    seed: int = 0,
    on_progress: OnProgress | None = None,
) -> Trained:
    """Without a `name`, the policy is called after its preset and its last date."""
    if name is not None:
        require_free_name(home, name)
    preset, market = pipeline.load_data(preset, Store(home.data), settings, until or preset.until)
    checkpoint = pipeline.checkpoint_for(home, preset, market, settings.costs, seed)
    resumed = checkpoint.read() is not None
    forecasts = fit_forecasts(preset, market, on_progress)
    fitted = pipeline.fit(
        preset, market, forecasts, settings.costs, seed, preset.name, on_progress, checkpoint
    )
    # A fresh name is chosen last, since another run may have finished meanwhile.
    name = name or _fresh_name(home, preset.name, market.day(-1))
    spec = fitted.card.spec.model_copy(update={"name": name})
    named = pipeline.Fitted(fitted.policy, fitted.card.model_copy(update={"spec": spec}))
    card = pipeline.save(home, named, clock.now())
    checkpoint.discard()
    label = [settings.label] if settings.label else []
    testable = has_prices(market, spec.universe)
    notes = _notes(fitted.policy, market, until, testable)
    return Trained(card, resumed, [*label, *notes], testable)


def _notes(policy: Policy, market: Market, until: date | None, testable: bool) -> list[str]:
    notes, last = [LOOK_AHEAD_NOTE] if policy.spec.looks_ahead else [], market.day(-1)
    if until and until - last > timedelta(4):
        notes.append(f"The data ends on {last}, before {until}.")
    if not testable:
        notes.append("These sectors have shares but no prices, so it cannot be tested or traded.")
    elif isinstance(seen := policy.observe(market, [last])[0], Blocked):
        notes.append(f"The last weeks could not be trained on: on {last}, {seen.reason}.")
    return notes


def _fresh_name(home: Home, preset: str, last: date) -> str:
    stem = f"{name_from(preset)}-{last:%Y%m%d}"
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if not (home.policies / name).exists())
