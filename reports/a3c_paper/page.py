"""The reproduction as a page."""

from collections.abc import Callable, Mapping, Sequence

import pandas as pd

from reports import charts
from reports.a3c_paper import published
from reports.a3c_paper.published import HEADLINE, STRATEGIES, Metrics
from reports.a3c_paper.results import BASELINE, Experiment, Reproduction, Run
from reports.document import (
    Block,
    Cell,
    Chart,
    ChartChoice,
    Figure,
    Page,
    Section,
    Table,
    Text,
    notes,
)
from reports.metrics import METRICS
from reports.uncertainty import with_span
from reports.wording import count, number, percent

_SMOOTHING_EPISODES = 100
_ROWS: dict[str, tuple[str, Callable[[float | None], str]]] = {
    "trades": ("Round trips", lambda trades: number(trades, 0)),
    **{key: (metric.label, metric.show) for key, metric in METRICS.items()},
}


def summary(result: Reproduction) -> list[Block]:
    """The findings and their one table."""
    inside, outside = result.in_sample, result.out_of_sample
    as_days, as_weeks = inside.means(published.with_252_periods), inside.means()
    later = outside.means()
    rows = [
        [
            name,
            number(published.TABLE[name]["sharpe"]) if name in published.TABLE else "",
            *(number(table[name]["sharpe"]) for table in (as_days, as_weeks, later)),
            _range(outside.sharpes(name)),
            with_span(outside.difference(name)) if name != BASELINE else "",
        ]
        for name in inside.runs
    ]
    header = ["Sharpe ratio", "Paper", "In sample, 252", "In sample, 52", "Out of sample"]
    lead = (
        f"The paper gives {HEADLINE} a Sharpe ratio of {rows[STRATEGIES.index(HEADLINE)][1]}. Ours "
        f"is {number(as_days[HEADLINE]['sharpe'])} in sample with 252 periods a year, "
        f"{number(as_weeks[HEADLINE]['sharpe'])} with 52, and {number(later[HEADLINE]['sharpe'])} "
        f"out of sample, where buy and hold has {number(later[BASELINE]['sharpe'])}."
    )
    return [
        Text(lead, "lead"),
        Text(_against(outside, BASELINE)),
        Text(_against(outside, "Classical + LSTM")),
        Table([*header, "Its range", "Less buy and hold (95%)"], rows, right=1),
        *notes(result.notes),
    ]


def page(result: Reproduction) -> Page:
    inside, outside = result.in_sample, result.out_of_sample
    corrected = {name: published.with_52_periods(one) for name, one in published.TABLE.items()}
    seeds = count(len(inside.runs[HEADLINE]), "seed")
    as_days = (
        "Trained and scored on the same weeks, and annualised as if each week were a day, as the "
        "paper appears to have done. The paper's figure follows ours in brackets. Its account "
        "holds one unit of the index beside cash and ours is all in or out, so compare ratios."
    )
    as_weeks = "The same runs, annualised as weeks. The paper's figures are restated likewise."
    later = (
        "Trained on 2019 to 2021 and then left alone. Macro data is used only once published, the "
        "forecasts trained on were out of sample, and fills are at the next open."
    )
    sections = [
        Section("", summary(result)),
        Section(
            "In sample, 252 periods",
            [Text(as_days), _table(inside.means(published.with_252_periods), published.TABLE)],
        ),
        Section("In sample, 52 periods", [Text(as_weeks), _table(inside.means(), corrected)]),
        Section("Out of sample", [Text(later), _table(outside.means(), {})]),
        *_figures("in sample", inside, result),
        *_figures("out of sample", outside, result),
    ]
    subtitle = f"The S&P 500, January 2022 to April 2024. Means of {seeds}, after costs."
    return Page("The quantum A3C paper, reproduced", sections, subtitle)


def _against(experiment: Experiment, other: str) -> str:
    gap = experiment.difference(HEADLINE, other)
    finding = "better than" if gap.low > 0 else "worse than"
    finding = finding if gap.excludes_zero else "not detectably different from"
    return f"Out of sample, {HEADLINE} is {finding} {other}: {with_span(gap)}."


def _range(values: Sequence[float]) -> str:
    return f"{number(min(values))} to {number(max(values))}" if len(values) > 1 else ""


def _table(ours: Mapping[str, Metrics], theirs: Mapping[str, Metrics]) -> Table:
    rows: list[list[Cell]] = [[label] for label, _ in _ROWS.values()]
    for row, (key, (_, show)) in zip(rows, _ROWS.items(), strict=True):
        row += [
            show(metrics[key]) + (f" ({show(theirs[name][key])})" if name in theirs else "")
            for name, metrics in ours.items()
        ]
    return Table(["", *(name.replace(BASELINE, "Hold") for name in ours)], rows, right=1)


def _figures(label: str, experiment: Experiment, result: Reproduction) -> list[Section]:
    first = {name: runs[0] for name, runs in experiment.runs.items()}
    growth = {
        name: pd.DataFrame([run.daily["growth"] for run in experiment.runs[name]]).mean()
        for name in dict.fromkeys((HEADLINE, BASELINE, *STRATEGIES))
    }
    order = list(dict.fromkeys((HEADLINE, *STRATEGIES)))
    timelines = {
        name: charts.trades_on_price("S&P 500", result.closes, first[name].buys, first[name].sells)
        for name in order
    }
    blocks: list[Block] = [
        Chart(charts.lines(growth), "What 1 became, averaged over seeds"),
        ChartChoice("Training curve of seed 0", {name: _curve(first[name]) for name in order}),
        ChartChoice("Actions of seed 0", timelines),
    ]
    return [Section(f"Strategies, {label}", blocks), _forecast(label, experiment)]


def _curve(run: Run) -> Figure:
    raw = pd.Series(run.rewards)
    smooth = raw.rolling(_SMOOTHING_EPISODES, min_periods=1).mean()
    series = {f"Mean of {_SMOOTHING_EPISODES}": smooth, "Each episode": raw}
    return charts.lines(series, ",.0f", x_title="Episode", y_title="Profit, in index points")


def _forecast(label: str, experiment: Experiment) -> Section:
    check = experiment.forecast
    rows = [
        [
            name,
            number(one.get("weeks"), 0),
            f"{one['rmse']:.2f}%",
            number(one["correlation"], 3),
            percent(one["direction"]),
        ]
        for name, one in {"The paper's LSTM": published.FORECAST, **check.scores}.items()
    ]
    span = charts.Span(min(check.actual), check.fitted_until, "Fitted")
    fitted = [span] if span.last > span.first else []
    figure = charts.lines({"Forecast": check.forecast, "Actual": check.actual}, ".1%", spans=fitted)
    table = Table(["", "Weeks", "RMSE", "Correlation", "Right direction"], rows, right=1)
    return Section(f"Forecast, {label}", [Chart(figure, "Next week's return"), table])
