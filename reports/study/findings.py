"""The statistics of a study: each variant against its baseline, and circuits against controls."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from reports.performance import (
    WEEKS_A_YEAR,
    Headline,
    excess_returns,
    headline,
    mean_headline,
    sharpe_ratios,
)
from reports.study.outcomes import Outcomes, Variant
from reports.uncertainty import CONFIDENCE, Interval, paired_interval, sharpe_interval


@dataclass(frozen=True)
class BaselineFinding:
    name: str
    figures: Headline
    sharpe: Interval
    lead_over_it: Interval  # the first variant's Sharpe ratio less this baseline's


@dataclass(frozen=True)
class VariantFinding:
    """Figures are means over seeds."""

    name: str
    figures: Headline
    sharpe: Interval
    against_baseline: Interval  # its Sharpe ratio less the main baseline's
    sharpe_by_seed: list[float]
    deflated_sharpe: float | None
    exposure: float
    turnover: float | None
    n_fits: int
    degenerate_fits: dict[str, int]
    reward_return_correlation: float | None


@dataclass(frozen=True)
class Contrast:
    """A circuit's Sharpe ratio less a control's, on paired seeds."""

    circuit: str
    control: str
    difference: Interval
    confidence: float


@dataclass(frozen=True)
class Findings:
    variants: list[VariantFinding]
    baselines: list[BaselineFinding]
    contrasts: list[Contrast]
    n_trials: int


def mean_sharpe(variant: Variant) -> float:
    return float(sharpe_ratios(variant.excess).mean())


def findings_of(outcomes: Outcomes, trial_sharpes: Sequence[float]) -> Findings:
    """`trial_sharpes` has the annual ratio of everything ever tried on these weeks."""
    first = outcomes.variants[0].excess
    baselines = []
    for name, daily in outcomes.baselines.items():
        excess = np.asarray(excess_returns(daily))
        lead = paired_interval(first, excess)
        baselines.append(BaselineFinding(name, headline(daily), sharpe_interval(excess), lead))
    main = next(iter(outcomes.baselines.values()))
    variants = [_finding(variant, main, trial_sharpes) for variant in outcomes.variants]
    return Findings(variants, baselines, contrasts_of(outcomes.variants), len(trial_sharpes))


def contrasts_of(variants: Sequence[Variant]) -> list[Contrast]:
    """Intervals are widened (Bonferroni), so that all of them together keep CONFIDENCE."""
    by_name = {variant.name: variant for variant in variants}
    pairs = [(by_name[one.control_for], one) for one in variants if one.control_for]
    confidence = 1 - (1 - CONFIDENCE) / max(len(pairs), 1)
    return [
        Contrast(
            circuit.name,
            control.name,
            paired_interval(circuit.excess, control.excess, confidence=confidence),
            confidence,
        )
        for circuit, control in pairs
    ]


def deflated_sharpe(excess: np.ndarray, trial_sharpes: Sequence[float]) -> float | None:
    """The chance that the true ratio is above zero, allowing for the best of the trials having
    been picked (Bailey and Lopez de Prado, 2014). It is the mean over the rows of `excess`.
    """
    from skfolio.measures import deflated_sharpe_ratio  # slow to import

    risky = excess[sharpe_ratios(excess) != 0]
    if not len(risky):
        return None
    weekly_trials = np.array(trial_sharpes) / np.sqrt(WEEKS_A_YEAR)
    # A seed that never left cash has no chance of a ratio above zero.
    return float(np.sum(deflated_sharpe_ratio(risky.T, weekly_trials)) / len(excess))


def _finding(variant: Variant, main: pd.DataFrame, trials: Sequence[float]) -> VariantFinding:
    excess = variant.excess
    folds = [fold for run in variant.runs for fold in run.folds]
    turnovers = [run.turnover for run in variant.runs if run.turnover is not None]
    return VariantFinding(
        name=variant.name,
        figures=mean_headline(run.daily for run in variant.runs),
        sharpe=sharpe_interval(excess),
        against_baseline=paired_interval(excess, np.asarray(excess_returns(main))),
        sharpe_by_seed=sharpe_ratios(excess).tolist(),
        deflated_sharpe=deflated_sharpe(excess, trials),
        exposure=float(np.mean([run.daily["exposure"].mean() for run in variant.runs])),
        turnover=float(np.mean(turnovers)) if turnovers else None,
        n_fits=len(folds),
        degenerate_fits=dict(Counter(fold.degeneracy for fold in folds if fold.degeneracy)),
        reward_return_correlation=_reward_return_correlation(variant),
    )


def _reward_return_correlation(variant: Variant) -> float | None:
    """Among the seeds of a fold, since the market moves both from one fold to the next."""
    rows = [asdict(fold) for run in variant.runs for fold in run.folds]
    fits = pd.DataFrame(rows).set_index("trained_until")[["training_reward", "test_return"]]
    fits = fits.astype(float).dropna()
    within = fits - fits.groupby(level=0).transform("mean")
    if len(variant.runs) < 3 or not (within.std() > 1e-12).all():
        return None
    return float(within["training_reward"].corr(within["test_return"]))
