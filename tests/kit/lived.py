"""A home that has been lived in, made by the real cycle, for the tests that review it.

past, rotation  simulated history of `trend` and `momentum`, over a year and more
main            live since a Wednesday, with a deposit, a split, a missed week and a halted one
paper           live at Alpaca's stand-in, which refused its first order
new             live, and waiting for its first decision
"""

import functools
import shutil
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pytest

from bot.books.opening import add_book, fund_book
from bot.brokers.alpaca import connect
from bot.cycle.desk import Desk
from bot.cycle.phases import run_due
from bot.cycle.times import reported_at, trades_at
from bot.ledger.database import open_ledger
from bot.ledger.halts import Halt, lift_halts, set_halt
from bot.simulate import simulate
from config.broker import AlpacaSettings
from config.home import Home
from config.secrets import Secrets
from config.settings import load_settings
from market.calendar import Calendar
from market.clock import SteppedClock
from market.store import Store
from tests.kit.alpaca.orders import Refusal
from tests.kit.alpaca.server import FakeAlpaca
from tests.kit.market import funds, write_columns, write_market

MARKUP = '=1+1;<b id="marked">[red]no</b></script>\x1b[2J'
MISSED, HALTED, LAST_DECISION = date(2024, 10, 18), date(2024, 11, 1), date(2024, 11, 22)
SPLIT_DAY, LAST_CLOSE = date(2024, 11, 13), date(2024, 11, 25)
CALENDAR = Calendar()
NOW = reported_at(CALENDAR, LAST_CLOSE)
SETTINGS = """
[market]
universe = "F000, F001, F002, F003, F004"
top = 2
[limits]
max_weight = 0.9
"""


@functools.cache
def _original(base):
    live_in(home := Home(base / "lived"))
    return home


@pytest.fixture
def home(tmp_path, tmp_path_factory):
    """The test's own copy."""
    original = _original(tmp_path_factory.getbasetemp())
    return Home(shutil.copytree(original.root, tmp_path / "home"))


def live_in(home):
    store = Store(home.data)
    write_market(store, ("SPY", *funds(5)), date(2022, 1, 3), LAST_CLOSE)
    spy = store.read("SPY")
    split = np.where(spy.days == np.datetime64(SPLIT_DAY), 2, 1)
    write_columns(store, "SPY", spy.days, **spy.columns, split=split)
    home.settings_file.write_text(SETTINGS)
    settings = load_settings(home)
    for policy, book in (("trend", "past"), ("momentum", "rotation")):
        simulate(home, settings, policy, date(2023, 9, 1), LAST_CLOSE, book)

    clock = SteppedClock(datetime(2024, 10, 2, 12, tzinfo=UTC))
    with FakeAlpaca(clock, _opens(store)) as alpaca, open_ledger(home, durable=False) as ledger:
        broker = connect(AlpacaSettings(url=alpaca.url), Secrets(**alpaca.keys), clock)
        desk = Desk(home, settings, ledger, clock, refresh=None, connect=lambda _: broker)
        add_book(desk, "main", "buy-and-hold", "sim", Decimal(10_000), now=True)
        add_book(desk, "paper", "equal-weight", "alpaca", Decimal(20_000))
        alpaca.fail("POST /v2/orders", Refusal(422, 42210000, MARKUP))
        run_days(desk, date(2024, 10, 2), MISSED.replace(day=17))
        run_days(desk, date(2024, 10, 28), HALTED)
        fund_book(desk, "main", Decimal(5_000))
        with ledger.write() as db:
            set_halt(db, Halt("main", clock.now(), MARKUP))
        run_days(desk, date(2024, 11, 4), date(2024, 11, 8))
        with ledger.write() as db:
            lift_halts(db, "main")
        run_days(desk, date(2024, 11, 11), LAST_CLOSE)
        add_book(desk, "new", "trend", "sim", Decimal(1_000))


def run_days(desk, first, last):
    for day in CALENDAR.trading_days(first, last).tolist():
        opened = trades_at(CALENDAR, CALENDAR.previous_trading_day(day))
        for moment in (opened, reported_at(CALENDAR, day)):
            desk.clock.move_to(moment)
            run_due(desk)


def _opens(store):
    def price(symbol, moment):
        data = store.read(symbol)
        row = np.searchsorted(data.days, np.datetime64(moment.date()), side="right") - 1
        return data.columns["open"][row]

    return price
