"""`train` from end to end: from the home's data to a saved policy, resuming if it can."""

from datetime import date
from itertools import count

from config.home import Home
from config.preset import AnyPreset
from config.settings import Settings
from market.clock import Clock
from market.store import Store
from models.card import Card
from models.saved import require_free_name
from training import pipeline
from training.forecasting import fit_forecasts
from training.loop import OnProgress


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
) -> tuple[Card, bool]:
    """The saved policy's card, and whether the run carried on from a checkpoint."""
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
    name = name or _fresh_name(home, f"{preset.name[:40]}-{market.day(-1):%Y%m%d}")
    spec = fitted.card.spec.model_copy(update={"name": name})
    named = pipeline.Fitted(fitted.policy, fitted.card.model_copy(update={"spec": spec}))
    card = pipeline.save(home, named, clock.now())
    checkpoint.discard()
    return card, resumed


def _fresh_name(home: Home, stem: str) -> str:
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if not (home.policies / name).exists())
