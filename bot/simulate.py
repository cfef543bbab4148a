"""The service's own phases over stored history, under a stepped clock."""

from datetime import date
from decimal import Decimal

from bot.books.opening import create_book
from bot.cycle.decide import decide
from bot.cycle.desk import Desk
from bot.cycle.execute import execute
from bot.cycle.lock import cycle_lock
from bot.cycle.needs import spec_of
from bot.cycle.settle import settle
from bot.cycle.startup import require_bookable
from bot.cycle.times import reported_at, trades_at
from bot.cycle.valuing import Valuing
from bot.ledger.books import Book, find_book
from bot.ledger.database import open_ledger
from bot.ledger.decisions import latest_decision
from config.errors import BookError
from config.home import Home, checked_name
from config.progress import OnProgress
from config.settings import Settings
from market.clock import SteppedClock
from market.store import Store
from market.view import Market
from models.catalog import find_spec
from portfolio.backtest import STARTING_CASH, decision_days, require_a_decision
from portfolio.policy import Blocked, PolicySpec, market_for


def simulate(
    home: Home,
    settings: Settings,
    policy: str,
    first_fill: date,
    last_fill: date,
    book_name: str,
    cash: Decimal | float = STARTING_CASH,
    on_progress: OnProgress | None = None,
) -> Book:
    """Trade the weeks filled from `first_fill` to `last_fill`, or what is left of them."""
    checked_name(book_name, "book")
    spec = find_spec(home, settings, policy)
    require_bookable(spec)
    market = market_for(spec, Store(home.data), settings)
    days = decision_days(spec, market, first_fill, last_fill)
    market, calendar = market.until(last_fill), market.calendar
    clock = SteppedClock(reported_at(calendar, days[0]))
    with (
        cycle_lock(home, wait_seconds=0, name=f"simulate-{book_name.lower()}"),
        open_ledger(home, durable=False) as ledger,  # lost commits are simply made again
    ):
        desk = Desk(home, settings, ledger, clock, refresh=None, history=market)
        book, resume_on = _history_book(desk, book_name, spec, market, days, Decimal(str(cash)))
        weeks = calendar.week_ends(resume_on, days[-1]) if resume_on <= days[-1] else []
        for done, day in enumerate(weeks):
            if on_progress:
                on_progress("Simulating weeks", done, len(weeks))
            clock.move_to(reported_at(calendar, day))
            settle(desk, [book])
            decide(desk, [book])
            clock.move_to(trades_at(calendar, day))
            execute(desk, [book])
        clock.move_to(reported_at(calendar, market.day(-1)))
        settle(desk, [book])
        if on_progress and weeks:
            on_progress("Simulating weeks", len(weeks), len(weeks))
    return book


def _history_book(
    desk: Desk, name: str, spec: PolicySpec, market: Market, days: list[date], cash: Decimal
) -> tuple[Book, date]:
    """The book, new or found, and the decision day from which to go on."""
    with desk.ledger.read() as db:
        book = find_book(db, name)
        latest = latest_decision(db, book.id) if book else None
    if book is None:
        _require_a_decision(desk, spec, market, days)
        with desk.ledger.write() as db:
            book = create_book(
                *(db, name, spec, cash, desk.clock.now()),
                opening_day=days[0],
                first_decision=days[0],
                is_history=True,
            )
        return book, days[0]
    if not book.is_history:
        raise BookError(
            f"{book.name} is a live book, and simulated history is never mixed into one.",
            "Choose another name.",
        )
    resume_on = latest.day if latest else book.first_decision
    follows_on = book.first_decision <= days[0] <= market.calendar.next_week_end(resume_on)
    if spec_of(book) != spec or not follows_on:
        raise BookError(
            f"{book.name} holds another simulation: {book.policy}, with decisions from "
            f"{book.first_decision} to {resume_on}.",
            "Go on with that policy from those dates, or choose another name.",
        )
    with desk.ledger.write() as db:
        Valuing(db, desk, book, market).correct_the_past()
    return book, resume_on


def _require_a_decision(desk: Desk, spec: PolicySpec, market: Market, days: list[date]) -> None:
    """Leave no book behind for a policy that the data cannot feed."""
    policy = desk.policy(spec)
    if isinstance(policy.observe(market, days[-1:])[0], Blocked):  # one day usually settles it
        require_a_decision(spec.name, policy.observe(market, days))
