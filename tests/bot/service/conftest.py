from datetime import date

import pytest

from tests.bot.service.rig import Rig, SharedClock, at, open_prices
from tests.kit.alpaca.server import FakeAlpaca
from tests.kit.inbox import Inbox
from tests.kit.market import write_market


@pytest.fixture
def rig(home, store, tmp_path):
    """At noon on Friday 2027-01-08, with prices and no book."""
    write_market(store, first=date(2025, 6, 2), last=date(2028, 12, 29))
    return Rig(home, SharedClock(tmp_path / "clock", at("2027-01-08 12:00")))


@pytest.fixture
def inbox():
    with Inbox() as inbox:
        yield inbox


@pytest.fixture
def alpaca(rig, inbox):
    """The stand-in, with a book called main in its account, and messages going to `inbox`."""
    with FakeAlpaca(rig.clock, open_prices(rig.home)) as fake:
        rig.configure(f"alpaca.url = '{fake.url}'", fake.keys | inbox.variables)
        rig.add_book(broker="alpaca")
        yield fake
