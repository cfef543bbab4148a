"""The report on a book or a backtest."""

import calendar
from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from reports import charts
from reports.comparison import HEADLINE_COLUMNS, Comparison, against_luck, verdict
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
    Tiles,
    notes,
)
from reports.metrics import metrics_table, monthly_returns, yearly_returns
from reports.performance import weekly_values
from reports.pnl import profit_table, signed
from reports.record import Fill, Record
from reports.uncertainty import Interval
from reports.wording import UNDEFINED, change, count, number, percent, quantity

MAX_TRADES_LISTED = 2000
_DAILY_UP_TO = 400  # closes; a longer record is drawn by week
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
        Section("", [*opening, *_growth(comparison), *_headlines(comparison)]),
        Section("Monthly returns", _months(comparison)),
        Section("Profit and loss", _profit(record)),
        Section("Holdings", _holdings(record)),
        Section("Trades", _trades(record)),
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
    if own.cagr is None:
        shown = [("Return", "total_return", lambda value: change(value, 2))]
    else:
        shown = [("CAGR", "cagr", lambda value: percent(value, 2)), ("Sharpe", "sharpe", number)]
    for label, name, show in (*shown, ("Worst fall", "max_drawdown", percent)):
        beside = f"{main_name} {show(getattr(main, name))}" if main else ""
        tiles[label + since] = (show(getattr(own, name)), beside)
    return Tiles(tiles)


def growth_figure(comparison: Comparison, n_baselines: int = 9) -> Figure:
    """All at 100 where the verdict starts, on a log scale if they span over fivefold."""
    start = comparison.judged().daily.index[0]
    frames = list(comparison.frames.items())[: 1 + n_baselines]
    growth = {name: 100 * _thinned(one)["growth"] / one["growth"][start] for name, one in frames}
    log = any(line.max() > 5 * line.min() for line in growth.values())
    spans = _training_spans(comparison, "training weeks")
    return charts.lines(growth, y_title="log scale" * log, log=log, spans=spans, height=380)


def _growth(comparison: Comparison) -> list[Block]:
    falls = {}
    for name, daily in list(comparison.frames.items())[:2]:
        weekly = weekly_values(daily)["growth"]
        falls[name] = weekly / weekly.cummax() - 1
    spans = _training_spans(comparison)
    start = "start" if comparison.judged() is comparison else "end of training"
    return [
        Chart(growth_figure(comparison), f"Equity after costs, with 100 at the {start}"),
        Chart(
            charts.lines(falls, ".1%", spans=spans, fill_first=True, height=220),
            "Drawdown: the fall from the last peak",
        ),
    ]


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
    spans = _training_spans(comparison)

    def cell(value: float | None, period: pd.Period, full_shade: float) -> Cell:
        if value is None:
            return ""
        first, last = period.start_time.date(), period.end_time.date()
        mark = "*" * any(span.first < last and first <= span.last for span in spans)
        return Text(change(value) + mark, shade=max(-1, min(1, value / full_shade)))

    rows: list[list[Cell]] = []
    for year in years[0]:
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


def _holdings(record: Record) -> list[Block]:
    weights = record.weights.loc[:, record.weights.any()]
    spans = _training_spans(record.comparison)
    if weights.shape[1] > 1:
        order = weights.mean().sort_values(ascending=False).index
        figure = charts.heatmap(
            weights.index, {symbol: weights[symbol] for symbol in order}, spans=spans
        )
        return [Chart(figure, "Share of equity each week, darker where larger")]
    if weights.empty:
        return [Text("Only cash was held.")]
    held = {weights.columns[0]: _thinned(record.comparison.daily)["exposure"]}
    figure = charts.lines(held, ".0%", fill_first=True, steps=True, spans=spans, height=180)
    return [Chart(figure, f"Share of equity in {weights.columns[0]}")]


def _trades(record: Record) -> list[Block]:
    if not record.fills:
        return [Text("Nothing was traded.")]
    prices: defaultdict[tuple[str, str], dict[object, float]] = defaultdict(dict)
    for fill in record.fills:
        prices[fill.symbol, fill.side][fill.date] = fill.price / fill.split_factor
    spans = _training_spans(record.comparison)
    closes = _thinned(record.closes)
    figures = {
        symbol: charts.trades_on_price(
            symbol, closes[symbol].dropna(), prices[symbol, "buy"], prices[symbol, "sell"], spans
        )
        for symbol in sorted({fill.symbol for fill in record.fills} & set(closes))
    }
    title = "Buys and sells, on prices adjusted for splits"
    blocks: list[Block] = [Chart(figure, f"{title}: {name}") for name, figure in figures.items()]
    if len(figures) > 1:
        blocks = [ChartChoice(f"{title}:", figures)]
    remark = f"{count(len(record.fills), 'fill')}, newest first."
    if len(record.fills) > MAX_TRADES_LISTED:
        remark += (
            f" Only {MAX_TRADES_LISTED:,} are listed: `ketfolio orders list` and "
            "`ketfolio backtest`, with --csv, give them all."
        )
    return [*blocks, Text(remark, "quiet"), _trade_list(record.fills[-MAX_TRADES_LISTED:])]


def _trade_list(fills: Sequence[Fill]) -> Table:
    rows = [
        [
            *(str(fill.date), fill.side, fill.symbol, quantity(fill.qty)),
            *map(number, (fill.price, fill.qty * fill.price, fill.cost)),
        ]
        for fill in reversed(fills)
    ]
    return Table(["Date", "Side", "Symbol", "Shares", "Price", "Value", "Cost"], rows, right=3)


def _thinned(daily: pd.DataFrame) -> pd.DataFrame:
    return daily if len(daily) <= _DAILY_UP_TO else weekly_values(daily)


def _training_spans(comparison: Comparison, label: str = "") -> list[charts.Span]:
    trained = [period for period in comparison.periods if period.trained_on]
    return [charts.Span(period.first, period.last, label) for period in trained]
