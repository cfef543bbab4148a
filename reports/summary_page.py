"""Every book on one page."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from reports.comparison import Comparison, verdict
from reports.document import Cell, ChartChoice, Page, Section, Table, Text, notes
from reports.performance import shown_headline
from reports.pnl import Profit, profit_table, signed
from reports.record_charts import growth_figure
from reports.wording import change, count, number, percent

CAUTION = (
    "Returns are after costs, and since training ended where a book has such weeks. Books cover "
    "different dates, and the best of many is often only the luckiest."
)


class Standing(NamedTuple):
    comparison: Comparison
    policy: str
    kind: Text
    equity: Decimal
    profit: Profit


def standings_table(standings: Sequence[Standing]) -> Table:
    header = ["Book", "Policy", "Record", "Baseline", "Length", "Equity", "Profit"]
    header += ["Return", "Baseline's", "Sharpe", "Max drawdown"]
    return Table(header, [_cells(one) for one in standings], right=4)


def summary_page(standings: Sequence[Standing], remarks: Sequence[str]) -> Page:
    """Simulated history and live books are added up apart."""
    started = [one.comparison for one in standings if one.comparison.n_weeks]
    figures = {comparison.name: growth_figure(comparison, 1) for comparison in started}
    opening = [Text(CAUTION), *notes(remarks), standings_table(standings)]
    charts = [ChartChoice("Equity after costs, from 100:", figures)] if figures else []
    said = [[one.comparison.name, " ".join(verdict(one.comparison, None))] for one in standings]
    kinds: dict[str, dict[str, Profit]] = {}
    for one in standings:
        kinds.setdefault(one.kind.text, {})[one.comparison.name] = one.profit
    sections = [
        Section("", [*opening, *charts]),
        Section("In plain words", [Table(["Book", "Against its baseline"], said, prose=[1])]),
        Section(
            "Profit and loss",
            [profit_table(profits, kind[0].upper() + kind[1:]) for kind, profits in kinds.items()],
        ),
    ]
    subtitle = f"{count(len(standings), 'book')}. `ketfolio report --book NAME` has one in full."
    return Page("All books", sections, subtitle)


def _cells(standing: Standing) -> list[Cell]:
    judged = standing.comparison.judged()
    own = shown_headline(judged.daily)
    main = next(iter(judged.baselines), "")
    kind = standing.kind
    return [
        judged.name,
        standing.policy,
        Text(f"{kind}, training weeks", "note") if judged.trained_on else kind,
        main,
        judged.length,
        number(standing.equity),
        signed(standing.profit.total),
        change(own.total_return),
        change(shown_headline(judged.baselines[main]).total_return if main else None),
        number(own.sharpe),
        percent(own.max_drawdown),
    ]
