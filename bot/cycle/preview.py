"""A dry run: the real cycle up to the plan, on a copy of the ledger and with nothing fetched."""

from dataclasses import replace
from typing import NamedTuple

from bot.brokers.sizing import cut_to_cash, fit_buy, fit_sell, without_fees
from bot.cycle.decide import decide
from bot.cycle.desk import Desk
from bot.cycle.planning import plan_orders
from bot.cycle.settle import settle
from bot.cycle.times import calendar_of, current_day, decision_day, trades_at
from bot.ledger.books import Book, live_books, update_book
from bot.ledger.decisions import DecisionRow, latest_decision
from bot.ledger.halts import halt_on
from bot.ledger.journal import Balance, balance_of
from bot.ledger.mismatches import mismatches_of
from bot.ledger.money import ZERO, decimal
from bot.ledger.orders import Order, unfinished_orders
from bot.ledger.timetable import Setback
from reports.wording import NEEDS_NEWER_DATA


class Preview(NamedTuple):
    book: Book
    decision: DecisionRow | None
    orders: list[Order]  # sells first; buys are cut to the cash that the sells should bring
    note: str


def preview(desk: Desk) -> list[Preview]:
    """What each live book would order on this week's decision. The broker is only read."""
    with desk.ledger.copy_in_memory() as copy:
        desk = replace(desk, ledger=copy, refresh=None)
        with copy.write() as db:
            books = live_books(db)
            # A book that waits for its first decision is shown as if it had started.
            this_week = {
                book.id: decision_day(calendar_of(book), desk.clock.now()) for book in books
            }
            started = [
                update_book(db, book, first_decision=min(book.first_decision, this_week[book.id]))
                for book in books
            ]
        failed = {key: one for key, one in settle(desk, started).items() if one.failed}
        setbacks = decide(desk, started) | failed
        return [
            Preview(book, None, [], _why_not(setbacks[book.id]))
            if book.id in setbacks
            else _preview_book(desk, book)
            for book in books
        ]


def _why_not(setback: Setback) -> str:
    said = f"There is no decision this week: {setback.problem.rstrip('.')}."
    return said if setback.failed else f"{said} {NEEDS_NEWER_DATA}"


def _preview_book(desk: Desk, book: Book) -> Preview:
    calendar, now, market = calendar_of(book), desk.clock.now(), desk.market(book)
    with desk.ledger.read() as db:
        decision, halt = latest_decision(db, book.id), halt_on(db, book)
        if unfinished := unfinished_orders(db, book.id):
            return Preview(book, decision, unfinished, "These orders have not finished.")
        if decision is None:
            return Preview(book, None, [], "There is no decision this week.")
        if decision.status != "decided":
            return Preview(book, None, [], _why_not(Setback(decision.summary)))
        if decision.execution != "pending":
            outcome = decision.execution_note or "it has been traded"
            return Preview(book, decision, [], f"Nothing more goes out this week: {outcome}.")
        day = current_day(calendar, max(now, trades_at(calendar, decision.day)))
        plan = plan_orders(db, book, decision, market, desk.settings, day, now)
        notes, balance = list(mismatches_of(db, book.id).values()), balance_of(db, book.id)
    if decision.day < book.first_decision:
        notes.append(f"Only an example: the book's first decision is on {book.first_decision}.")
    if halt:
        notes.append(f"It is {halt.describe()}.")
    orders = [o.skipped("halted") if halt and halt.stops(o.side) else o for o in plan.orders]
    if not orders and not notes:
        notes.append("The holdings are already at their targets.")
    return Preview(book, decision, _sized(desk, book, orders, balance), " ".join(notes))


def _sized(desk: Desk, book: Book, orders: list[Order], balance: Balance) -> list[Order]:
    is_remote = book.broker != "sim"
    costs = without_fees(desk.settings.costs) if is_remote else desk.settings.costs
    wanted = [order for order in orders if not order.is_finished]
    sells = [order for order in wanted if order.side == "sell"]
    if is_remote:
        held = [balance.qty(order.symbol) for order in sells]
        sells = [
            fit_sell(order, desk.broker.asset(order.symbol), qty, qty)
            for order, qty in zip(sells, held, strict=True)
        ]
    proceeds = sum((order.unfilled_value for order in sells if not order.is_finished), ZERO)
    cash = balance.cash + proceeds * decimal(1 - costs.rate)
    buys = cut_to_cash([order for order in wanted if order.side == "buy"], cash, costs)
    if is_remote:
        buys = [fit_buy(order, desk.broker.asset(order.symbol)) for order in buys]
    return sells + buys + [order for order in orders if order.is_finished]
