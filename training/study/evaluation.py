"""From a study's fits to its outcomes: join each seed's folds, and trade them like a backtest."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from config.errors import DataError
from config.home import Home
from config.settings import Settings
from market.store import Store
from portfolio.backtest import require_a_decision, trade_decisions
from portfolio.baseline_runs import run_baselines, trade_unlimited
from portfolio.policy import Decision, Reasons
from reports.degeneracy import degeneracy
from reports.performance import WEEKS_A_YEAR, excess_returns, sharpe_ratios
from reports.study.findings import mean_sharpe
from reports.study.outcomes import FoldOutcome, Outcomes, Run, Variant
from reports.wording import count, percent
from training.study.fits import FitResult
from training.study.fitter import Fitter
from training.study.folds import Fold
from training.study.plan import Plan
from training.study.trials import Command, Trial, digest, log_trial, settings_digest
from training.study.variants import Recipe


@dataclass(frozen=True)
class Evaluated:
    outcomes: Outcomes
    trials: list[Trial]  # one for each variant


def evaluate(
    plan: Plan, fitter: Fitter, home: Home, settings: Settings, command: Command, name: str
) -> Evaluated:
    """Each variant is logged as a trial before anyone can see how it did."""
    baselines = run_baselines(plan.spec, plan.market, plan.days, Store(home.data), settings)
    if not baselines.daily:
        raise DataError(f"No baseline can run on these weeks. {baselines.notes[0]}")
    results = fitter.results([job for jobs in plan.jobs.values() for job in jobs])
    notes: dict[str, None] = {}
    variants = []
    for recipe in plan.recipes:
        runs = []
        for seed in plan.design.seeds:
            fits = [results[job.key] for job in plan.jobs[recipe.name, seed]]
            run, run_notes = _join(plan, recipe, seed, fits, settings)
            runs.append(run)
            notes |= dict.fromkeys(run_notes)
        variants.append(Variant(recipe.name, runs, recipe.control_for))
    daily = baselines.daily | _fixed_mix(plan, variants[0], settings)
    outcomes = Outcomes(
        name, variants, daily, _described(plan, settings), [*notes, *baselines.notes]
    )
    trials = [
        _trial(plan, recipe, variant, outcomes, command)
        for recipe, variant in zip(plan.recipes, variants, strict=True)
    ]
    for trial in trials:
        log_trial(home, trial)
    return Evaluated(outcomes, trials)


def _join(
    plan: Plan, recipe: Recipe, seed: int, fits: list[FitResult], settings: Settings
) -> tuple[Run, list[str]]:
    """One account runs through all folds, so a change of policy pays for its trades."""
    decisions = [decision for fit in fits for decision in fit.decisions()]
    require_a_decision(recipe.name, decisions)
    traded = trade_decisions(plan.spec, decisions, plan.market, settings)
    excess = excess_returns(traded.daily)
    ends = [*(fold.decision_days[0] for fold in plan.folds[1:]), plan.market.day(-1)]
    folds = [
        _fold_outcome(fold, fit, excess[: pd.Timestamp(end)])
        for fold, fit, end in zip(plan.folds, fits, ends, strict=True)
    ]
    return Run(seed, traded.daily, traded.turnover, folds), traded.notes


def _fold_outcome(fold: Fold, fit: FitResult, excess: "pd.Series[float]") -> FoldOutcome:
    earned = excess[excess.index > pd.Timestamp(fold.decision_days[0])]
    targets = [target for target in fit.targets.values() if not isinstance(target, str)]
    test_return = float(earned.mean()) * WEEKS_A_YEAR if len(earned) else 0.0
    return FoldOutcome(fold.train_until, fit.training_reward, test_return, degeneracy(targets))


def _fixed_mix(plan: Plan, variant: Variant, settings: Settings) -> dict[str, pd.DataFrame]:
    """Holding less of an index cuts its drawdown too, with no skill, so timing must beat this."""
    if plan.spec.top is not None:
        return {}
    share = round(float(pd.Series([r.daily["exposure"].mean() for r in variant.runs]).mean()), 2)
    if not 0 < share < 1:
        return {}
    decisions = [Decision(day, {plan.spec.universe[0]: share}, Reasons("")) for day in plan.days]
    daily = trade_unlimited(plan.spec, decisions, plan.market, settings)
    return {f"fixed mix, {percent(share, 0)} invested": daily}


def _trial(
    plan: Plan,
    recipe: Recipe,
    variant: Variant,
    outcomes: Outcomes,
    command: Command,
) -> Trial:
    chosen, sharpe = settings_digest(recipe.preset), mean_sharpe(variant)
    folds = [fold for run in variant.runs for fold in run.folds]
    baseline, daily = next(iter(outcomes.baselines.items()))
    return Trial(
        command=command,
        study=outcomes.name,
        variant=recipe.name,
        overrides=recipe.overrides,
        settings_digest=chosen,
        run_digest=digest(chosen, plan.design.seeds, plan.folds, round(sharpe, 6)),
        universe=plan.spec.universe,
        first_day=plan.days[0],
        last_day=plan.market.day(-1),
        n_seeds=len(variant.runs),
        sharpe=sharpe,
        baseline=baseline,
        baseline_sharpe=float(sharpe_ratios(np.asarray(excess_returns(daily)))),
        n_fits=len(folds),
        n_degenerate_fits=sum(fold.degeneracy is not None for fold in folds),
    )


def _described(plan: Plan, settings: Settings) -> dict[str, str]:
    seeds, first = plan.design.seeds, plan.recipes[0]
    return {
        "Preset": " --set ".join([first.preset.name, *first.overrides]),
        "Test period": f"Decisions from {plan.days[0]}, valued to {plan.market.day(-1)}",
        "Trained until": ", ".join(str(fold.train_until) for fold in plan.folds),
        "Gap before each test": count(plan.design.gap_weeks, "week"),
        "Seeds": f"{seeds[0]} to {seeds[-1]}",
        "Costs": f"{settings.costs.trade_bps:g} basis points of the value traded",
    }
