"""The moments of the week, on the exchange's calendar and whatever the machine's zone."""

from datetime import date, datetime, timedelta

from bot.ledger.books import Book
from market.calendar import Calendar
from market.coverage import BAR_FINAL_AFTER

AFTER_OPEN = timedelta(minutes=5)
BEFORE_CLOSE = timedelta(minutes=2)  # an order sent any later might be queued for the next day
STRAGGLER_WAIT = timedelta(hours=6)  # after the close, for the bars of single funds


def calendar_of(book: Book) -> Calendar:
    return Calendar(book.spec["calendar"])


def reported_at(calendar: Calendar, day: date) -> datetime:
    """When the day's bars should be out, and so when `settle` and `decide` are due."""
    return calendar.close_at(day) + BAR_FINAL_AFTER


def decision_day(calendar: Calendar, now: datetime) -> date:
    """The close that this week's decision is made on."""
    return calendar.last_week_end(now - BAR_FINAL_AFTER)


def open_after(calendar: Calendar, day: date) -> datetime:
    return calendar.open_at(calendar.next_trading_day(day))


def trades_at(calendar: Calendar, decided_on: date) -> datetime:
    return open_after(calendar, decided_on) + AFTER_OPEN


def current_day(calendar: Calendar, now: datetime) -> date:
    """The trading day under way, or else the next one."""
    return calendar.next_trading_day(calendar.last_closed_day(now))


def next_trading_moment(calendar: Calendar, now: datetime) -> datetime:
    """The first moment from `now` on at which an order may go to a real broker."""
    return max(now, calendar.open_at(current_day(calendar, now + BEFORE_CLOSE)) + AFTER_OPEN)


def week_is_over(calendar: Calendar, decided_on: date, now: datetime) -> bool:
    """Whether it is too late to trade a decision."""
    return now + BEFORE_CLOSE >= calendar.close_at(calendar.next_week_end(decided_on))
