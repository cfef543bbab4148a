import pytest

from market.clock import SteppedClock
from tests.kit.alpaca.server import FakeAlpaca
from tests.kit.world import Prices, World, at


@pytest.fixture
def sim(home):
    """A world whose books trade at the simulated broker."""
    world = World(home)
    with world.ledger:
        yield world


@pytest.fixture
def paper(home):
    """A world whose books trade at the stand-in for Alpaca."""
    prices, clock = Prices(), SteppedClock(at("02-29 12:00"))
    with FakeAlpaca(clock, prices.traded_at) as alpaca:
        world = World(home, alpaca, prices, clock)
        with world.ledger:
            yield world


@pytest.fixture(params=["sim", "paper"])
def world(request):
    """Each of the two in turn."""
    return request.getfixturevalue(request.param)
