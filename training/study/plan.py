"""The plan of a study: its test weeks, its folds, and one job for each variant, seed and fold."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from config.errors import SettingsError
from config.home import name_from
from config.preset import AnyPreset
from config.settings import Settings
from market.store import Store
from market.view import Market
from portfolio.backtest import decision_days
from portfolio.policy import PolicySpec
from training.forecasting import forecast_key
from training.pipeline import data_hash, load_data, spec_of
from training.study.fits import FitJob
from training.study.folds import Fold, walk_forward
from training.study.trials import digest, settings_digest
from training.study.variants import Recipe

MAX_FITS = 100_000


@dataclass(frozen=True)
class Design:
    first_fill: date | None  # unset: `test_years` before the end, or half-way through less data
    last_fill: date | None  # unset: the end of the data
    refit_years: float
    seeds: range
    gap_weeks: int = 1
    test_years: float = 10


@dataclass(frozen=True)
class Plan:
    design: Design
    recipes: list[Recipe]
    spec: PolicySpec  # of the first variant, which the baselines follow
    market: Market  # it ends at the last fill
    folds: list[Fold]
    jobs: dict[tuple[str, int], list[FitJob]]  # by variant and seed, a job for each fold

    @property
    def days(self) -> list[date]:
        return [day for fold in self.folds for day in fold.decision_days]

    @property
    def default_name(self) -> str:
        keys = [job.key for jobs in self.jobs.values() for job in jobs]
        return f"{name_from(self.recipes[0].preset.name)}-{digest(keys)[:8]}"


def plan_study(recipes: Sequence[Recipe], design: Design, store: Store, settings: Settings) -> Plan:
    loaded = [load_data(recipe.preset, store, settings, design.last_fill) for recipe in recipes]
    recipes = [replace(r, preset=preset) for r, (preset, _) in zip(recipes, loaded, strict=True)]
    spec, market = _shared_spec(recipes), loaded[0][1]
    first_fill = design.first_fill or _default_start(market, design.test_years)
    days = decision_days(spec, market, first_fill, design.last_fill or market.day(-1))
    folds = walk_forward(market.calendar, market.day(0), days, design.refit_years, design.gap_weeks)
    if (n_fits := len(recipes) * len(design.seeds) * len(folds)) > MAX_FITS:
        raise SettingsError(
            f"That would be {n_fits:,} fits, and a study takes at most {MAX_FITS:,}.",
            "Use fewer seeds or variants, or refit less often.",
        )
    jobs: dict[tuple[str, int], list[FitJob]] = {}
    for recipe, (preset, whole) in zip(recipes, loaded, strict=True):
        for fold in folds:
            seen = whole.until(fold.decision_days[-1])
            shared = (_code_digest(), settings_digest(preset), data_hash(seen), fold)
            forecasts = _forecasts_key(preset, seen.until(fold.train_until))
            for seed in design.seeds:
                key = digest(shared, settings.costs, seen.max_price_age, seed)
                job = FitJob(key, forecasts, preset, seen, fold, settings.costs, seed)
                jobs.setdefault((recipe.name, seed), []).append(job)
    return Plan(design, recipes, spec, market, folds, jobs)


@functools.cache
def _code_digest() -> str:
    """A fit is kept only for the code that made it, which a `git pull` or an edit may change."""
    root = Path(__file__).parents[2]
    packages = ("market", "portfolio", "models", "envs", "training")
    return digest(
        [p.read_bytes() for name in packages for p in sorted((root / name).rglob("*.py"))]
    )


def _forecasts_key(preset: AnyPreset, training: Market) -> str:
    return digest(forecast_key(preset), data_hash(training)) if preset.forecast.enabled else ""


def _shared_spec(recipes: Sequence[Recipe]) -> PolicySpec:
    first, *others = (spec_of(recipe.preset, recipe.name) for recipe in recipes)
    terms = {"universe", "calendar", "step", "looks_ahead"}
    for spec in others:
        if spec.model_dump(include=terms) != first.model_dump(include=terms):
            raise SettingsError(
                f"{spec.name} and {first.name} do not trade the same symbols on the same days, "
                "so they cannot share baselines.",
                "Run a study for each.",
            )
    return first


def _default_start(market: Market, test_years: float) -> date:
    n_days = len(market.days)
    return market.day(max(n_days - round(252 * test_years), n_days // 2))
