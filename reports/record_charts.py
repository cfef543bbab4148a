"""The charts of a report: equity, drawdown, holdings and trades."""

from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from reports import charts
from reports.comparison import Comparison
from reports.document import (
    Block,
    Chart,
    ChartChoice,
    Figure,
    Table,
    Text,
)
from reports.performance import weekly_values
from reports.record import Fill, Record
from reports.wording import count, number, quantity

MAX_TRADES_LISTED = 2000
_DAILY_UP_TO = 400  # closes; a longer record is drawn by week


def growth_figure(comparison: Comparison, n_baselines: int = 9) -> Figure:
    """All at 100 where the verdict starts, on a log scale if they span over fivefold."""
    start = comparison.judged().daily.index[0]
    frames = list(comparison.frames.items())[: 1 + n_baselines]
    growth = {name: 100 * _thinned(one)["growth"] / one["growth"][start] for name, one in frames}
    log = any(line.max() > 5 * line.min() for line in growth.values())
    spans = training_spans(comparison, "training weeks")
    return charts.lines(growth, y_title="log scale" * log, log=log, spans=spans, height=380)


def growth_blocks(comparison: Comparison) -> list[Block]:
    falls = {}
    for name, daily in list(comparison.frames.items())[:2]:
        weekly = weekly_values(daily)["growth"]
        falls[name] = weekly / weekly.cummax() - 1
    spans = training_spans(comparison)
    start = "start" if comparison.judged() is comparison else "end of training"
    return [
        Chart(growth_figure(comparison), f"Equity after costs, with 100 at the {start}"),
        Chart(
            charts.lines(falls, ".1%", spans=spans, fill_first=True, height=220),
            "Drawdown: the fall from the last peak",
        ),
    ]


def holdings_blocks(record: Record) -> list[Block]:
    weights = record.weights.loc[:, record.weights.any()]
    spans = training_spans(record.comparison)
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


def trades_blocks(record: Record) -> list[Block]:
    if not record.fills:
        return [Text("Nothing was traded.")]
    prices: defaultdict[tuple[str, str], dict[object, float]] = defaultdict(dict)
    for fill in record.fills:
        prices[fill.symbol, fill.side][fill.date] = fill.price / fill.split_factor
    spans = training_spans(record.comparison)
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


def training_spans(comparison: Comparison, label: str = "") -> list[charts.Span]:
    trained = [period for period in comparison.periods if period.trained_on]
    return [charts.Span(period.first, period.last, label) for period in trained]
