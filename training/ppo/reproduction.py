"""The sector paper's experiment: five backbones on Taiwan's sectors, with costs and baselines."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import get_args

from config.backbone import BackboneName
from config.errors import DataError, SettingsError
from config.home import Home
from config.preset import load_preset
from config.progress import OnProgress
from config.rotation import RotationPreset
from config.settings import Settings
from market.clock import SystemClock
from market.store import Store
from market.view import Market
from models.card import read_card, trained_names
from models.rotation_policy import RotationPolicy
from models.saved import load_trained
from portfolio.backtest import decide_days, decision_days, require_a_decision, trade_decisions
from portfolio.policy import Policy
from portfolio.rules import Rule, require_choice
from portfolio.sector_inputs import has_prices
from reports.performance import MIN_WEEKS_TO_ANNUALISE
from reports.sector_paper.outcomes import CONSTANT, EQUAL_WEIGHT, Reproduction, Run
from training import pipeline
from training.forecasting import fit_forecasts
from training.home_training import train_and_save
from training.rotation import baseline_rewards, constant_basket
from training.rotation_tape import fit_tapes
from training.study.workers import start_workers

PAPER_TEST_END = date(2025, 6, 13)
_CHEAPEST_FIRST = ("qnn", "lstm", "qasa", "transformer", "qrwkv")


@dataclass(frozen=True)
class _Job:
    """One backbone and seed. Its name covers settings and data, so a saved one is never stale."""

    name: str
    home: Home
    settings: Settings
    preset: RotationPreset
    seed: int


def reproduce(
    home: Home,
    settings: Settings,
    overrides: Sequence[str],
    n_seeds: int,
    quick: bool,
    n_jobs: int | None,
    on_progress: OnProgress,
) -> Reproduction:
    """Train what the home does not have yet, as ordinary policies, then test them all."""
    keys = [one.partition("=")[0].strip() for one in overrides]
    if {"backbone", "backbone.name"} & set(keys):
        raise SettingsError(
            "The reproduction trains every backbone.", "For one, use `ketfolio train paper-ppo`."
        )
    loaded = load_preset("paper-ppo", settings, overrides, quick=quick)
    preset, market = pipeline.load_data(loaded, Store(home.data), settings, PAPER_TEST_END)
    assert isinstance(preset, RotationPreset)
    training = market.until(preset.until or market.day(-1))
    spec = pipeline.spec_of(preset, EQUAL_WEIGHT)
    _require_test(spec.universe, market, training)
    require_choice(spec.universe, preset.top)
    days = decision_days(spec, market, training.day(-1) + timedelta(1), market.day(-1))
    forecasts = fit_forecasts(preset, training)
    tape, _ = fit_tapes(RotationPolicy(spec, preset), preset, training, forecasts, settings.costs)

    jobs = []
    for backbone in _CHEAPEST_FIRST:
        own = load_preset("paper-ppo", settings, [*overrides, f"backbone={backbone}"], quick=quick)
        assert isinstance(own, RotationPreset)
        RotationPolicy(spec, own)  # one that cannot be built is refused before the others train
        for seed in range(n_seeds):
            key = pipeline.checkpoint_for(home, own, training, settings.costs, seed).path.stem
            jobs.append(_Job(f"paper-ppo-{backbone}-{seed}-{key[:8]}", home, settings, own, seed))
    _train_missing(jobs, n_jobs, on_progress)

    runs: dict[str, list[Run]] = {name: [] for name in get_args(BackboneName)}
    for done, job in enumerate(jobs, 1):
        curve = read_card(home, job.name).record.curves["reward"]
        run = _test(load_trained(home, job.name), market, days, settings, curve)
        runs[job.preset.backbone.name].append(run)
        on_progress("Testing", done, len(jobs))

    favourites = [i for i in constant_basket(tape, preset.top + 1) if i < len(spec.universe)]
    constant = tuple(spec.universe[i] for i in favourites[: preset.top])
    rules = {EQUAL_WEIGHT: spec, CONSTANT: spec.model_copy(update={"universe": constant})}
    return Reproduction(
        runs=runs,
        baselines={name: _test(Rule(on), market, days, settings, {}) for name, on in rules.items()},
        baseline_rewards=baseline_rewards(tape),
        constant_basket=constant,
        n_sectors=len(spec.universe),
        trained=(tape.days[0].item(), training.day(-1)),
        epochs=preset.ppo.epochs,
        cost_bps=settings.costs.trade_bps,
        quick=quick,
        changes=[one for one, key in zip(overrides, keys, strict=True) if key != "ppo.epochs"],
    )


def _require_test(universe: tuple[str, ...], market: Market, training: Market) -> None:
    if not has_prices(market, universe):
        raise DataError(
            "These sectors have shares but no prices, so there are no returns to test.",
            "`ketfolio train paper-ppo` on them shows the reward beside the constant choice's.",
        )
    first, last = market.day(0), market.day(-1)
    if not len(training.days) or last - training.day(-1) < timedelta(weeks=MIN_WEEKS_TO_ANNUALISE):
        raise DataError(
            f"The data runs from {first} to {last}, which leaves no training period "
            f"followed by {MIN_WEEKS_TO_ANNUALISE} weeks to test on.",
            "Import a longer history, or move the end of training with --set until=DATE.",
        )


def _train_missing(jobs: list[_Job], n_jobs: int | None, on_progress: OnProgress) -> None:
    saved = trained_names(jobs[0].home)
    if missing := [job for job in jobs if job.name not in saved]:
        kept = len(jobs) - len(missing)
        on_progress("Training", kept, len(jobs))
        with start_workers(n_jobs) as workers:
            for done, _ in enumerate(workers.run(_train, missing), kept + 1):
                on_progress("Training", done, len(jobs))


def _train(job: _Job) -> None:
    train_and_save(job.home, job.settings, job.preset, SystemClock(), name=job.name, seed=job.seed)


def _test(
    policy: Policy, market: Market, days: list[date], settings: Settings, curve: dict[int, float]
) -> Run:
    """The same decisions, traded for nothing as in the paper and then at the home's costs."""
    decisions = decide_days(policy, market, days)
    require_a_decision(policy.spec.name, decisions)
    free = settings.model_copy(update={"costs": settings.costs.model_copy(update={"trade_bps": 0})})
    gross, net = (trade_decisions(policy.spec, decisions, market, one) for one in (free, settings))
    return Run(policy.spec.name, curve, gross.daily, net.daily, net.turnover or 0.0, net.notes)
