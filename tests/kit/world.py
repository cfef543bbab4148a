"""A home with books, made-up prices that come out as the clock passes them, and a paper account."""

from datetime import date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np

from bot.books.opening import add_book
from bot.books.policies import promote
from bot.cycle.desk import Desk
from bot.cycle.phases import run_due
from bot.ledger import decisions, events, journal, mismatches, orders, timetable
from bot.ledger.books import all_books, book_named
from bot.ledger.database import open_ledger
from config.settings import Settings
from market.calendar import Calendar
from market.clock import SteppedClock
from market.coverage import last_finished_day
from market.refresh import Refreshed
from market.store import Store
from tests.kit.market import write_columns

NYSE = Calendar()
SYMBOLS = ("AAA", "BBB", "CCC")


def at(text):
    """A moment in New York in 2024, such as "03-04 09:35"."""
    return datetime.fromisoformat(f"2024-{text}").replace(tzinfo=ZoneInfo("America/New_York"))


def day(text):
    return date.fromisoformat(f"2024-{text}")


class Prices:
    """The truth, as traded. Every close is 100 and every open 101, until a test says otherwise."""

    def __init__(self):
        self.days = NYSE.trading_days(day("01-02"), day("12-31"))
        flat = {"open": 101.0, "close": 100.0, "dividend": 0.0, "split": 1.0}
        self.bars = {
            symbol: {name: np.full(len(self.days), value) for name, value in flat.items()}
            for symbol in SYMBOLS
        }
        self.unlisted = set()  # "dividend" or "split", for a source that only rescales its prices
        self.missing = set()  # (symbol, day) without a bar
        self.until = {}  # by symbol, where its source has stopped

    def row(self, when):
        return int(np.searchsorted(self.days, np.datetime64(when)))

    def move(self, symbol, when, factor):
        for name in ("open", "close"):
            self.bars[symbol][name][self.row(day(when)) :] *= factor

    def split(self, symbol, when, ratio):
        self.move(symbol, when, 1 / ratio)
        self.bars[symbol]["split"][self.row(day(when))] = ratio

    def pay(self, symbol, when, fraction):
        """A dividend, with the fall in price that goes with it."""
        row = self.row(day(when))
        self.bars[symbol]["dividend"][row] = fraction * self.bars[symbol]["close"][row - 1]
        self.move(symbol, when, 1 - fraction)

    def traded_at(self, symbol, moment):
        local = moment.astimezone(NYSE.zone)
        return self.bars[symbol]["open" if local.hour < 12 else "close"][self.row(local.date())]

    def publish(self, store, symbol, last):
        """Write what a source would serve after `last`: history adjusted for the splits so far."""
        stop = self.row(min(last, self.until.get(symbol, last)) + timedelta(1))
        bars = {name: values[:stop] for name, values in self.bars[symbol].items()}
        steps = bars["split"].copy()
        if "dividend" in self.unlisted:
            steps[1:] /= 1 - bars["dividend"][1:] / bars["close"][:-1]
        later = np.cumprod(steps[::-1])[::-1] / steps
        kept = [(symbol, one) not in self.missing for one in self.days[:stop].tolist()]
        columns = {
            name: (values if name == "split" else values / later)[kept]
            for name, values in bars.items()
            if name not in self.unlisted
        }
        write_columns(store, symbol, self.days[:stop][kept], **columns)


class World:
    """It starts on Thursday 2024-02-29, so a new book decides on 03-01 and trades on 03-04."""

    def __init__(self, home, alpaca=None, prices=None, clock=None):
        self.home, self.alpaca, self.store = home, alpaca, Store(home.data)
        self.prices, self.clock = prices or Prices(), clock or SteppedClock(at("02-29 12:00"))
        self.source_failures = ()
        self.ledger = open_ledger(home, durable=False)
        self.desk = Desk(home, Settings(), self.ledger, self.clock, refresh=self._refresh)
        self.publish()
        if alpaca:
            self.configure(alpaca={"url": alpaca.url})
            self.write_keys()

    def configure(self, **sections):
        values = self.desk.settings.model_dump()
        values |= {name: values[name] | section for name, section in sections.items()}
        self.desk.settings = Settings.model_validate(values)

    def write_keys(self):
        lines = [f"{name}={value}\n" for name, value in self.alpaca.keys.items()]
        (self.home.root / "secrets.env").write_text("".join(lines))
        self.desk.forget()

    def publish(self, symbols=SYMBOLS):
        for symbol in symbols:
            self.prices.publish(self.store, symbol, last_finished_day(NYSE, self.clock.now()))

    def _refresh(self, home, settings, clock, symbols, series, calendar):
        self.publish(symbols)
        return [Refreshed(name, "updated", "spare", None, self.source_failures) for name in symbols]

    def add(self, name, *symbols, cash=10_000, broker=None, **options):
        """A book that holds `symbols` equally."""
        self.configure(market={"universe": symbols})
        broker = broker or ("alpaca" if self.alpaca else "sim")
        return add_book(self.desk, name, "equal-weight", broker, Decimal(cash), **options)

    def switch(self, name, *symbols):
        self.configure(market={"universe": symbols})
        return promote(self.desk, name, "equal-weight")

    def wake(self, when):
        """Run what is due at that moment, after being down until then."""
        self.clock.move_to(at(when))
        return run_due(self.desk, wait_to_retry=False)

    def run_until(self, when):
        """As the service does: sleep until the timetable's next run, again and again."""
        for _ in range(2000):
            task = self.read(timetable.next_run)
            if task is None or task.run_at > at(when):
                return self.clock.move_to(max(at(when), self.clock.now()))
            self.clock.move_to(max(task.run_at, self.clock.now()))
            run_due(self.desk)
        raise AssertionError(f"the timetable is stuck on {task}")

    def read(self, query, *args):
        with self.ledger.read() as db:
            return query(db, *args)

    def book(self, name):
        return self.read(book_named, name)

    def balance(self, name):
        return self.read(journal.balance_of, self.book(name).id)

    def shares(self, name):
        return {symbol: held.qty for symbol, held in self.balance(name).holdings.items()}

    def closes(self, name):
        return {one.day: one for one in self.read(journal.last_closes, self.book(name).id, 999)}

    def orders(self, name, since="01-01"):
        return self.read(orders.orders_since, self.book(name).id, day(since))

    def entries(self, name, *kinds):
        found = self.read(journal.entries_after, self.book(name).id)
        return [entry for entry in found if not kinds or entry.kind in kinds]

    def decisions(self, name):
        return self.read(decisions.decisions_of, self.book(name).id)

    def mismatches(self, name):
        return self.read(mismatches.mismatches_of, self.book(name).id)

    def events(self, kind):
        return [event for event in self.read(events.untold_events) if event.kind == kind]

    def problems(self):
        return self.read(timetable.health, self.clock.now()).problems

    def check(self, outside=()):
        """Each book is the sum of its journal and orders, and together they are the account."""
        held, spent = dict(outside), Decimal(0)
        for book in self.read(all_books):
            balance, entries = self.balance(book.name), self.entries(book.name)
            assert balance.cash == sum(entry.cash for entry in entries) >= 0
            for symbol in SYMBOLS:
                assert balance.qty(symbol) == sum(e.qty for e in entries if e.symbol == symbol) >= 0
            for order in self.orders(book.name):
                fills = [e for e in entries if e.key.startswith(f"{order.client_id}:")]
                assert abs(sum(entry.qty for entry in fills)) == order.filled_qty
            if book.broker == "alpaca":
                spent -= sum(entry.cash for entry in entries if entry.kind in ("buy", "sell"))
                for symbol, qty in self.shares(book.name).items():
                    held[symbol] = held.get(symbol, 0) + qty
        if self.alpaca:
            account = self.alpaca.account
            account.catch_up()
            assert held == account.positions
            assert account.cash > -0.05
            ours = [o for name, o in account.orders.items() if name.startswith("kf-")]
            paid = sum(o.filled_value * (1 if o.side == "buy" else -1) for o in ours)
            assert abs(paid - spent) <= Decimal("0.005") * len(ours)
