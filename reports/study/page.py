"""A study as a page."""

import pandas as pd

from reports.charts import lines, scatter
from reports.document import Chart, Facts, Page, Section, Table, Text, notes
from reports.performance import Headline, weekly_values
from reports.study.findings import Findings
from reports.study.outcomes import Outcomes
from reports.study.sentences import (
    degeneracy_flags,
    other_baselines,
    quantum_verdicts,
    result_sentence,
)
from reports.uncertainty import CONFIDENCE, Interval, with_span
from reports.wording import count, number, percent


def summary(outcomes: Outcomes, findings: Findings) -> list[Section]:
    """The part that reads as well in a terminal."""
    opening = [
        Text(result_sentence(findings), "lead"),
        *map(Text, other_baselines(findings) + quantum_verdicts(findings)),
        *notes(degeneracy_flags(findings) + outcomes.notes),
    ]
    return [Section("", opening), _results(findings), _seeds(findings)]


def study_page(outcomes: Outcomes, findings: Findings) -> Page:
    sections = [
        *summary(outcomes, findings),
        _growth(outcomes),
        _reward_against_return(outcomes, findings),
        Section("How it was run", [Facts(outcomes.design)]),
    ]
    return Page(f"Study {outcomes.name}", sections, "Walk-forward, out of sample, after costs")


def _results(findings: Findings) -> Section:
    def cells(name: str, figures: Headline, sharpe: Interval) -> list[str]:
        risk = [percent(figures.volatility), percent(figures.max_drawdown)]
        return [name, percent(figures.cagr, 2), *risk, with_span(sharpe, sign="")]

    rows = [
        [*cells(one.name, one.figures, one.sharpe), with_span(one.against_baseline)]
        for one in findings.variants
    ]
    rows += [[*cells(one.name, one.figures, one.sharpe), ""] for one in findings.baselines]
    main = findings.baselines[0].name
    header = ["", "CAGR", "Volatility", "Max drawdown", "Sharpe", f"Sharpe less {main}'s"]
    method = (
        f"Figures are means over seeds. Brackets hold {CONFIDENCE:.0%} intervals, from resampling "
        "blocks of weeks and the seeds."
    )
    return Section("Results", [Table(header, rows, right=1), Text(method, "quiet")])


def _seeds(findings: Findings) -> Section:
    header = ["", "Worst seed", "Median", "Best seed", "Deflated Sharpe", "Invested", "Turnover"]
    rows = [
        [
            one.name,
            *map(number, pd.Series(one.sharpe_by_seed).quantile([0, 0.5, 1])),
            number(one.deflated_sharpe),
            percent(one.exposure, 0),
            percent(one.turnover, 0),
        ]
        for one in findings.variants
    ]
    method = (
        "The deflated Sharpe ratio is the chance that the true ratio is above zero, given the "
        f"{count(findings.n_trials, 'trial')} logged on these weeks. It compares with cash, not "
        "with the baselines. Turnover is the share of the portfolio replaced in a year."
    )
    by_seed = {one.name: [(one.name, x) for x in one.sharpe_by_seed] for one in findings.variants}
    by_seed["baselines"] = [(one.name, one.sharpe.estimate) for one in findings.baselines]
    chart = Chart(scatter(by_seed, y_title="Sharpe ratio"), "Each seed, and the baselines")
    return Section("Sharpe ratio by seed", [Table(header, rows, 1), Text(method, "quiet"), chart])


def _growth(outcomes: Outcomes) -> Section:
    curves = {
        variant.name: pd.DataFrame(
            {run.seed: weekly_values(run.daily)["growth"] for run in variant.runs}
        ).mean(axis="columns")
        for variant in outcomes.variants
    }
    baselines = {name: weekly_values(daily)["growth"] for name, daily in outcomes.baselines.items()}
    # The charts give their second colour to the main baseline.
    first = dict([next(iter(curves.items())), next(iter(baselines.items()))])
    chart = Chart(lines(first | curves | baselines, log=True), "One unit, averaged over seeds")
    return Section("Growth", [chart])


def _reward_against_return(outcomes: Outcomes, findings: Findings) -> Section:
    points = {
        variant.name: [
            (fold.training_reward, fold.test_return)
            for run in variant.runs
            for fold in run.folds
            if fold.training_reward is not None
        ]
        for variant in outcomes.variants
    }
    figure = scatter(
        points, ".1%", x_title="Final training reward", y_title="Test return over cash, a year"
    )
    correlations = ", ".join(
        f"{one.name} {number(one.reward_return_correlation, sign='+')}" for one in findings.variants
    )
    remark = (
        "Each point is one fit. If training reward foretold returns, the two would rise together "
        f"among the seeds of a fold. Their correlation there: {correlations}."
    )
    return Section("Training reward against test return", [Chart(figure), Text(remark, "quiet")])
