"""A book beside its baselines, with all that its report shows."""

from collections import Counter
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

import pandas as pd
from sqlalchemy import Connection, func, select

from bot.cycle.needs import spec_of
from bot.ledger.books import Book
from bot.ledger.decisions import decisions_of
from bot.ledger.journal import Balance, Entry, last_closes
from bot.ledger.tables import marks, valuations
from bot.review.book_history import book_kind, closes_of, entries_until, profits_of
from bot.review.prices import closes_frame, split_factors
from config.errors import DataError
from config.settings import Settings
from market.store import Store
from market.view import Market
from portfolio.baseline_runs import Baselines, run_baselines
from portfolio.policy import PolicySpec, market_for
from reports.comparison import Comparison, lack_of_choice, periods_of
from reports.performance import weekly_values
from reports.record import Fill, Record
from reports.wording import count

_TROUBLES = {
    "missed": "missed",
    "blocked": "blocked by missing or stale data",
    "not_traded": "decided but not traded",
}


@dataclass(frozen=True)
class Compared:
    comparison: Comparison
    last: Balance
    notes: list[str]


class Comparer:
    """Sets books beside their baselines. Books on the same dates share one run of them."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._settings = settings
        self._last_run: tuple[object, Baselines] = (None, Baselines())

    def compare(self, db: Connection, book: Book) -> Compared:
        daily = pd.DataFrame(closes_of(db, book))
        daily = daily.set_index(pd.DatetimeIndex(daily.pop("day"), name="date"))
        weeks = decisions_of(db, book.id)
        trained_on = [(week.day, week.trained_on) for week in weeks if week.status == "decided"]
        baselines = self._baselines(spec_of(book), daily)
        # A baseline's growth is carried over any close that only the book has.
        frames = {
            name if name != book.name else f"{name} (baseline)": frame.reindex(
                daily.index, method="ffill"
            ).bfill()
            for name, frame in baselines.daily.items()
        }
        comparison = Comparison(book.name, daily, frames, periods_of(trained_on, daily))
        (last,) = last_closes(db, book.id, 1)

        notes = [self._settings.label] if self._settings.label else []
        if book.is_history:
            notes.append("This is simulated history: it was run afterwards, on stored prices.")
        notes += _policy_changes([(week.day, week.policy) for week in weeks])
        idle = [week for week in weeks if week.execution == "not_traded"]
        outcomes = Counter[str](w.execution if w.status == "decided" else w.status for w in idle)
        notes += [
            f"{outcomes[kind]} of {count(len(weeks), 'week')} {_was(outcomes[kind])} {trouble}. "
            "Holdings stayed as they were."
            for kind, trouble in _TROUBLES.items()
            if outcomes[kind]
        ]
        if book.spec["trained_until"]:
            own = [w for w in weeks if w.status == "decided" and w.policy == book.policy]
            notes += lack_of_choice([week.weights for week in own if not week.trained_on])
        flows = select(func.count(valuations.c.deposited.distinct()))
        if db.execute(flows.where(valuations.c.book_id == book.id)).scalar_one() > 1:
            notes.append("Money went in or out along the way. Returns leave that out.")
        notes += _balance_notes(book, last, daily, self._settings)
        return Compared(comparison, last, notes + baselines.notes)

    def market(self, spec: PolicySpec, until: date, also: tuple[str, ...] = ()) -> Market:
        """Prices only: neither rules nor charts read the policy's macro series."""
        prices = spec.model_copy(update={"series": (), "context": ()})
        stored = [symbol for symbol in also if self._store.has(symbol)]
        return market_for(prices, self._store, self._settings, until=until, also=stored)

    def _baselines(self, spec: PolicySpec, daily: pd.DataFrame) -> Baselines:
        if len(daily) < 2:
            return Baselines()
        first, last = daily.index[0].date(), daily.index[-1].date()
        key = (spec.universe, spec.top, spec.calendar, first, last)
        if key != self._last_run[0]:
            self._last_run = (key, self._run_baselines(spec, first, last))
        found = self._last_run[1]
        others = {name: frame for name, frame in found.daily.items() if name != spec.name}
        return Baselines(others, found.notes)

    def _run_baselines(self, spec: PolicySpec, first: date, last: date) -> Baselines:
        try:
            market = self.market(spec, last)
            # A book that was added midweek first trades midweek, and so do its baselines.
            days = sorted({first, *market.calendar.week_ends(first, last)})
            unnamed = spec.model_copy(update={"name": ""})
            return run_baselines(unnamed, market, days, self._store, self._settings)
        except DataError as error:
            return Baselines(notes=[f"There are no baselines. {error}"])


def book_record(db: Connection, book: Book, comparer: Comparer) -> Record:
    """As of the book's last valued close."""
    compared = comparer.compare(db, book)
    daily, last = compared.comparison.daily, compared.last
    entries = entries_until(db, book, last.day)
    trades = [entry for entry in entries if entry.kind in ("buy", "sell")]
    traded = tuple(sorted({entry.symbol for entry in trades}))
    try:
        market = comparer.market(spec_of(book), last.day, traded)
        closes = closes_frame(market, daily.index)
        factors = split_factors(market, [(trade.day, trade.symbol) for trade in trades])
    except DataError:  # which the note on baselines explains
        closes, factors = pd.DataFrame(index=daily.index), [1.0] * len(trades)
    return Record(
        comparison=compared.comparison,
        subject=f"A book that trades {book.policy}",
        kind=book_kind(book),
        deposited=last.deposited,
        equity=last.equity,
        profits=profits_of(entries, last),
        fills=list(map(_fill, trades, factors)),
        weights=_weights(db, book, weekly_values(daily).index),
        closes=closes,
        notes=compared.notes,
    )


def _fill(trade: Entry, split_factor: float) -> Fill:
    qty, price = float(abs(trade.qty)), float(trade.price or 0)
    return Fill(trade.day, trade.symbol, trade.kind, qty, price, float(trade.cost), split_factor)


def _weights(db: Connection, book: Book, days: pd.Index) -> pd.DataFrame:
    query = (
        select(marks.c.day, marks.c.holdings, valuations.c.equity)
        .join(valuations, (valuations.c.book_id == book.id) & (valuations.c.day == marks.c.day))
        .where(marks.c.book_id == book.id, marks.c.day.in_(pd.DatetimeIndex(days).date.tolist()))
        .order_by(marks.c.day)
    )
    rows = [
        {symbol: float(held.value / equity) for symbol, held in holdings.items() if equity > 0}
        for _, holdings, equity in db.execute(query)
    ]
    return pd.DataFrame(rows, index=days).fillna(0.0)


def _policy_changes(policies: list[tuple[date, str]]) -> list[str]:
    changes = [
        f"{after} from {day}" for (_, before), (day, after) in pairwise(policies) if after != before
    ]
    if not changes:
        return []
    return [
        f"It has traded {policies[0][1]}, then {', then '.join(changes)}. "
        "The baselines are those of its present policy."
    ]


def _balance_notes(book: Book, last: Balance, daily: pd.DataFrame, settings: Settings) -> list[str]:
    notes = [
        f"{symbol} is valued at its price of {held.priced_on}, the latest known."
        for symbol, held in last.holdings.items()
        if held.priced_on < last.day
    ]
    if book.broker == "alpaca":
        notes.append(
            "Alpaca's paper account pays no dividends or interest, so they are counted here but "
            f"cannot be spent. It charges no costs; the baselines pay {settings.costs.trade_bps:g} "
            "basis points a trade."
        )
    elif len(daily) > 1 and daily["cash_growth"].nunique() == 1:
        notes.append("Cash earned no interest, for want of a stored rate.")
    return notes


def _was(n: int) -> str:
    return "was" if n == 1 else "were"
