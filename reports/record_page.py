"""The report on a book or a backtest."""

import calendar
from collections.abc import Callable, Sequence

import pandas as pd

from reports.comparison import HEADLINE_COLUMNS, Comparison, against_luck, verdict
from reports.document import (
    Block,
    Cell,
    Page,
    Section,
    Table,
    Text,
    Tiles,
    notes,
)
from reports.metrics import metrics_table, monthly_returns, yearly_returns
from reports.pnl import profit_table, signed
from reports.record import Record
from reports.record_charts import growth_blocks, holdings_blocks, trades_blocks, training_spans
from reports.uncertainty import Interval
from reports.wording import UNDEFINED, change, number, percent

_FULL_SHADE = 0.08  # the monthly return that gets the deepest colour


def record_page(record: Record, interval: Interval | None) -> Page:
    """`interval` is that of `record.comparison.judged()`."""
    comparison = record.comparison
    first, last = comparison.daily.index[0], comparison.daily.index[-1]
    return Page(
        comparison.name,
        [*record_sections(record, interval), *metrics_sections(comparison)],
        f"{record.subject}, {first:%Y-%m-%d} to {last:%Y-%m-%d}",
        [record.kind, *([Text("includes training weeks", "note")] * comparison.trained_on)],
    )


def record_sections(record: Record, interval: Interval | None) -> list[Section]:
    """All but the metrics, which are slower to make."""
    comparison = record.comparison
    opening = [*_in_words(comparison, interval, record.notes), _tiles(record)]
    if not comparison.n_weeks:
        return [Section("", opening)]
    return [
        Section("", [*opening, *growth_blocks(comparison), *_headlines(comparison)]),
        Section("Monthly returns", _months(comparison)),
        Section("Profit and loss", _profit(record)),
        Section("Holdings", holdings_blocks(record)),
        Section("Trades", trades_blocks(record)),
    ]


def result_blocks(
    comparison: Comparison, interval: Interval | None, remarks: Sequence[str]
) -> list[Block]:
    """The report's first lines and its headline figures, for the terminal."""
    tables = _headlines(comparison) if comparison.n_weeks else []
    return [*_in_words(comparison, interval, remarks), *tables]


def metrics_sections(comparison: Comparison, interval: Interval | None = None) -> list[Section]:
    """On the same weeks as the verdict. Give `interval` if the verdict went without it."""
    judged = comparison.judged()
    if not judged.n_weeks:
        return []
    scope = "the weeks since training ended" if judged is not comparison else "the whole record"
    remark = (
        f"For {scope}, from weekly returns after costs, at 52 weeks a year. "
        "n/a marks what the record is too short or too flat to define."
    )
    luck = [Text(against_luck(judged, interval))] if interval and not judged.trained_on else []
    return [Section("All metrics", [*luck, Text(remark, "quiet"), metrics_table(judged.frames)])]


def _in_words(
    comparison: Comparison, interval: Interval | None, remarks: Sequence[str]
) -> list[Block]:
    lead, *rest = verdict(comparison, interval)
    return [Text(lead, "lead"), *([Text(" ".join(rest))] if rest else []), *notes(remarks)]


def _tiles(record: Record) -> Tiles:
    judged = record.comparison.judged()
    headlines = judged.headlines()
    own, main_name = headlines[judged.name], next(iter(judged.baselines), "")
    main = headlines.get(main_name)
    since = "" if judged is record.comparison else " since training"
    scope = "training weeks included" if record.comparison.trained_on else "after costs"
    tiles: dict[str, tuple[Cell, str]] = {
        "Equity": (number(record.equity), f"{number(record.deposited)} put in"),
        "Profit": (signed(record.equity - record.deposited), scope),
    }
    if not judged.n_weeks:
        return Tiles(tiles)
    shown: list[tuple[str, str, Callable[[float | None], str]]]
    if own.cagr is None:
        shown = [("Return", "total_return", lambda value: change(value, 2))]
    else:
        shown = [("CAGR", "cagr", lambda value: percent(value, 2)), ("Sharpe", "sharpe", number)]
    for label, name, show in (*shown, ("Worst fall", "max_drawdown", percent)):
        beside = f"{main_name} {show(getattr(main, name))}" if main else ""
        tiles[label + since] = (show(getattr(own, name)), beside)
    return Tiles(tiles)


def _headlines(comparison: Comparison) -> list[Block]:
    """A table for each stretch, so that training weeks are never mixed with the others."""
    if len(comparison.periods) < 2:
        return [_headline_table("", comparison)]
    return [
        _headline_table(
            f"{'Training' if period.trained_on else 'Unseen'}, {period.first} to {period.last}",
            comparison.during(period),
        )
        for period in comparison.periods
    ]


def _headline_table(title: str, comparison: Comparison) -> Table:
    """Without the annual rates that a short record lacks."""
    return Table([title, *HEADLINE_COLUMNS], comparison.rows(), right=1).without(blank=UNDEFINED)


def _months(comparison: Comparison) -> list[Block]:
    frames = list(comparison.frames.items())[:2]
    months = monthly_returns(comparison.daily["growth"]).to_dict()
    years = [yearly_returns(daily["growth"]).to_dict() for _, daily in frames]
    spans = training_spans(comparison)

    def cell(value: float | None, period: pd.Period, full_shade: float) -> Cell:
        if value is None:
            return ""
        first, last = period.start_time.date(), period.end_time.date()
        mark = "*" * any(span.first < last and first <= span.last for span in spans)
        return Text(change(value) + mark, shade=max(-1, min(1, value / full_shade)))

    rows: list[list[Cell]] = []
    for year in pd.PeriodIndex(list(years[0])):
        periods = pd.period_range(f"{year}-01", periods=12, freq="M")
        row = [cell(months.get(month), month, _FULL_SHADE) for month in periods]
        rows.append([str(year), *row, *(cell(one[year], year, 4 * _FULL_SHADE) for one in years)])
    header = ["", *calendar.month_abbr[1:], "Year", *(name for name, _ in frames[1:])]
    legend = [Text("* Includes weeks that the policy trained on.", "quiet")] if spans else []
    return [Table(header, rows, right=1), *legend]


def _profit(record: Record) -> list[Block]:
    gain = number(record.equity - record.deposited, sign="+")
    remark = (
        f"Equity of {number(record.equity)} less the {number(record.deposited)} put in is {gain}"
        + (", training weeks included" if record.comparison.trained_on else "")
        + ". A sale is set against the average price paid."
    )
    return [Text(remark, "quiet"), profit_table(record.profits)]
