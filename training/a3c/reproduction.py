"""The A3C paper's five strategies, in sample as it ran them, and then out of sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

import numpy as np

from config.errors import DataError, SettingsError
from config.preset import AnyPreset, load_preset
from config.progress import OnProgress
from config.settings import Settings
from market.index_features import IndexFeatures
from market.store import Store
from market.view import Market
from portfolio.backtest import Backtest, run_backtest
from portfolio.rules import Rule
from reports.a3c_paper.published import HEADLINE, STRATEGIES
from reports.a3c_paper.results import BASELINE, Experiment, ForecastCheck, Reproduction, Run
from training import pipeline
from training.forecaster import rival_forecasts, score
from training.forecasting import Forecasts, fit_forecasts, weekly_samples
from training.study.workers import start_workers

EARLIEST, FIRST, LAST = date(2019, 1, 1), date(2022, 1, 1), date(2024, 4, 30)
_OUT_OF_SAMPLE = ("looks_ahead=false", "until=2021-12-31", "history_weeks=157")
_OWN_KEYS = {
    *("network", "network.name", "forecast", "forecast.enabled", "a3c.deterministic"),
    *(setting.partition("=")[0] for setting in _OUT_OF_SAMPLE),
}


@dataclass(frozen=True)
class _Job:
    key: tuple[bool, str, int]  # whether in sample, the strategy and the seed
    preset: AnyPreset
    market: Market
    forecasts: Forecasts | None
    settings: Settings


def reproduce(
    store: Store,
    settings: Settings,
    overrides: Sequence[str],
    n_seeds: int,
    quick: bool,
    n_jobs: int | None,
    on_progress: OnProgress,
) -> Reproduction:
    """Workers are interleaved within each fit, so that the figures repeat."""
    if taken := sorted(_OWN_KEYS & {one.partition("=")[0].strip() for one in overrides}):
        raise SettingsError(
            f"The reproduction sets {', '.join(taken)} itself.",
            "To vary that, use `ketfolio train paper-a3c`.",
        )
    # The paper pays no interest and has no limits.
    plain = Settings.model_validate({"market": {"cash_rate": ""}})
    settings = plain.model_copy(update={"costs": settings.costs, "data": settings.data})
    jobs, checks, baselines = [], {}, {}
    for in_sample in (True, False):
        fixed = [*overrides, "a3c.deterministic=true", *(() if in_sample else _OUT_OF_SAMPLE)]
        presets = {
            name: load_preset("paper-a3c", settings, [*fixed, *_settings_of(name)], quick=quick)
            for name in STRATEGIES
        }
        preset, market = pipeline.load_data(presets[HEADLINE], store, settings, LAST)
        _require_coverage(preset, market)
        forecasts = fit_forecasts(preset, market.until(preset.until or LAST))
        assert forecasts is not None
        checks[in_sample] = _check(preset, market, forecasts)
        rule = Rule(pipeline.spec_of(preset, "buy-and-hold"))
        baselines[in_sample] = _run_of(run_backtest(rule, market, settings, FIRST, LAST), market)
        jobs += [
            _Job((in_sample, name, seed), one, market, forecasts, settings)
            for name, one in presets.items()
            for seed in range(n_seeds)
        ]
    runs: dict[tuple[bool, str, int], Run] = {}
    on_progress("Training", 0, len(jobs))
    with start_workers(n_jobs) as workers:
        for key, run in workers.run(_train_and_test, jobs):
            runs[key] = run
            on_progress("Training", len(runs), len(jobs))

    def experiment(in_sample: bool) -> Experiment:
        by_name = {
            name: [runs[in_sample, name, seed] for seed in range(n_seeds)] for name in STRATEGIES
        }
        return Experiment({**by_name, BASELINE: [baselines[in_sample]]}, checks[in_sample])

    shown = market.days >= np.datetime64(FIRST)
    closes = dict(zip(market.days[shown].tolist(), market.close[shown, 0].tolist(), strict=True))
    return Reproduction(experiment(True), experiment(False), closes, _notes(overrides, quick))


def _settings_of(strategy: str) -> tuple[str, str]:
    return f"network={strategy.split()[0].lower()}", f"forecast={'LSTM' in strategy}"


def _require_coverage(preset: AnyPreset, market: Market) -> None:
    features = IndexFeatures(preset.market)
    days = market.calendar.week_ends(EARLIEST, LAST)
    if not len(market.days) or market.day(0) > days[0] or market.day(-1) < days[-1]:
        missing: Sequence[str] = [features.index]
    else:
        missing = features.incomplete(features.daily(market)[market.rows(days)])
    if missing:
        raise DataError(
            f"The reproduction needs {', '.join(missing)} in every week from {EARLIEST} to {LAST}.",
            "FRED serves only three years of BAMLH0A0HYM2: import an older copy, or replace it "
            "with --set market.features=price,VIXCLS,FEDFUNDS,DGS2,DGS10,BAA10Y."
            if "BAMLH0A0HYM2" in missing
            else "Fetch or import that history.",
        )


def _train_and_test(job: _Job) -> tuple[tuple[bool, str, int], Run]:
    preset, market, seed = job.preset, job.market, job.key[2]
    known = market.until(preset.until or LAST)
    forecasts = job.forecasts if preset.forecast.enabled else None
    fitted = pipeline.fit(preset, known, forecasts, job.settings.costs, seed, preset.name)
    backtest = run_backtest(fitted.policy, market, job.settings, FIRST, LAST)
    return job.key, _run_of(backtest, market, fitted.card.record.curves["reward"])


def _run_of(backtest: Backtest, market: Market, rewards: dict[int, float] | None = None) -> Run:
    held = [0.0, *(sum(step.weights.values()) for step in backtest.steps)]
    buys: dict[date, float] = {}
    sells: dict[date, float] = {}
    for step, (before, after) in zip(backtest.steps, pairwise(held), strict=True):
        if after != before:
            (buys if after > before else sells)[step.day] = market.close[market.row(step.day), 0]
    return Run(backtest.daily, buys, sells, rewards or {})


def _check(preset: AnyPreset, market: Market, forecasts: Forecasts) -> ForecastCheck:
    """The deployed forecaster over the paper's dates, and its rivals on the weeks it never saw."""
    samples = weekly_samples(preset.model_copy(update={"history_weeks": None}), market)
    days = market.days[samples.rows]
    shown = samples.take(days >= np.datetime64(FIRST))
    forecast, actual = forecasts.forecaster.predict(shown.windows)[:, 0], shown.targets[:, 0]
    lstm = score(forecast, actual)
    if preset.looks_ahead:
        fitted_until = market.day(forecasts.scored_rows[0])
        scores = {f"{name}, later weeks": one for name, one in forecasts.scores.items()}
        scores = {"lstm, with the weeks fitted": lstm, **scores}
    else:
        fitted_until = preset.until or FIRST
        seen = weekly_samples(preset, market.until(fitted_until))
        scores = {"lstm": lstm}
        scores |= {name: score(one, actual) for name, one in rival_forecasts(seen, shown).items()}
    dates = market.days[shown.rows].tolist()
    return ForecastCheck(
        dict(zip(dates, actual.tolist(), strict=True)),
        dict(zip(dates, forecast.tolist(), strict=True)),
        {name: one.model_dump() for name, one in scores.items()},
        fitted_until,
    )


def _notes(overrides: Sequence[str], quick: bool) -> list[str]:
    notes = [
        "In-sample figures say nothing about skill, and their fills could not have been traded.",
        "The paper names no risk-free rate, so cash earns nothing and Sharpe ratios subtract none.",
    ]
    if quick:
        notes.append("--quick trains too little for these figures to mean anything.")
    if overrides:
        notes.append(f"Changed from the paper: {', '.join(overrides)}.")
    return notes
