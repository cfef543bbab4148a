"""Cash plus holdings is equity after every event, whatever the events and however late."""

from datetime import date, timedelta
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import select

from bot.books.opening import create_book
from bot.ledger.columns import Holding
from bot.ledger.database import Ledger
from bot.ledger.journal import (
    Balance,
    Entry,
    balance_of,
    entries_after,
    last_closes,
    post,
    record_closes,
)
from bot.ledger.money import ZERO, cents, shares_down
from bot.ledger.tables import metadata, valuations
from config.errors import LedgerError
from portfolio.policy import PolicySpec
from tests.kit.world import at

START = date(2024, 1, 1)
KINDS = ("buy", "sell", "dividend", "memo", "deposit", "split", "close", "late dividend")
events = st.lists(
    st.tuples(
        st.sampled_from(KINDS),
        st.sampled_from("AB"),
        st.decimals("0.01", "1", places=2),
        st.decimals("0.5", "900", places=4),
    ),
    max_size=30,
)


def new_book():
    ledger = Ledger(None)
    metadata.create_all(ledger.engine)
    with ledger.write() as db:
        spec = PolicySpec(name="trend", universe=("A",))
        dates = {"opening_day": START, "first_decision": START}
        return ledger, create_book(db, "a", spec, Decimal(1000), at("01-01 12:00"), **dates).id


def entry_for(kind, symbol, part, price, balance, number):
    entry = Entry(balance.day + timedelta(1), str(number), kind, symbol)
    match kind:
        case "buy" | "sell":
            qty = shares_down(
                part * (balance.cash / price if kind == "buy" else -balance.qty(symbol))
            )
            cost = cents(abs(qty) * price / 2000)
            return entry._replace(qty=qty, price=price, cash=-cents(qty * price) - cost, cost=cost)
        case "split":
            return entry._replace(qty=balance.qty(symbol), price=price)
        case "deposit":
            amount = cents(balance.cash * (2 * part - 1))
            return entry._replace(symbol="", cash=amount, flow=amount)
        case "memo":
            return entry._replace(kind="dividend", memo=part)
    late = max(balance.day - timedelta(2), START + timedelta(1))
    return entry._replace(kind="dividend", cash=part, day=entry.day if kind == "dividend" else late)


@given(events)
def test_cash_plus_holdings_is_equity_after_every_event(events):
    ledger, book_id = new_book()
    cash, memo, shares, prices = Decimal(1000), ZERO, dict.fromkeys("AB", ZERO), {}
    with ledger, ledger.write() as db:
        for number, (kind, symbol, part, price) in enumerate(events):
            if kind == "close":
                (last,) = last_closes(db, book_id, 1)
                day, prices[symbol] = last.day + timedelta(1), price
                changes = entries_after(db, book_id, last.day)
                record_closes(db, book_id, [last.closed(day, changes, {symbol: (price, day)}, 1.0)])
            else:
                entry = entry_for(kind, symbol, part, price, balance_of(db, book_id), number)
                post(db, book_id, [entry])
                cash, memo = cash + entry.cash, memo + entry.memo
                shares[symbol] += entry.qty
                prices[symbol] = entry.price or prices.get(symbol)
            held = sum(cents(qty * prices[name]) for name, qty in shares.items() if qty)
            assert balance_of(db, book_id).equity == cash + memo + held

        journal = entries_after(db, book_id)
        for row in db.execute(select(valuations)):
            assert row.equity == row.cash + row.memo + row.invested
            assert row.cash == sum(entry.cash for entry in journal if entry.day <= row.day)
            assert row.deposited == sum(entry.flow for entry in journal if entry.day <= row.day)


@given(st.lists(st.decimals("-0.99", "50", places=2), max_size=8))
def test_deposits_and_withdrawals_are_never_returns(fractions):
    held = {"A": Holding(Decimal(3), Decimal(10), START)}
    balance = Balance(START, Decimal(100), ZERO, Decimal(130), 1.0, 1.0, held)
    for fraction in fractions:
        day, amount = balance.day + timedelta(1), cents(balance.cash * fraction)
        balance = balance.closed(
            day, [Entry(day, "", "deposit", cash=amount, flow=amount)], {}, 1.0
        )
    assert balance.growth == 1


def test_an_entry_cannot_be_posted_twice():
    ledger, book_id = new_book()
    entry = Entry(START + timedelta(1), "dividend:A", "dividend", "A", cash=Decimal(1))
    with ledger:
        with pytest.raises(LedgerError), ledger.write() as db:
            post(db, book_id, [entry, entry])
        with ledger.read() as db:
            assert balance_of(db, book_id).cash == 1000
