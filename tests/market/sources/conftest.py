from datetime import UTC, datetime

import pytest

from config.settings import load_settings
from market.clock import SteppedClock
from market.refresh import Refresher
from tests.kit.sources import FakeSources


@pytest.fixture
def clock():
    """Half an hour after a Friday's close in New York."""
    return SteppedClock(datetime(2024, 3, 8, 21, 30, tzinfo=UTC))


@pytest.fixture
def fake(home, clock):
    with FakeSources(clock) as sources:
        sources.configure(home)
        yield sources


@pytest.fixture
def fetch(home, clock, fake):
    """Refresh from the stand-ins. One name gives one record, and several give a list."""

    def run(*symbols, series=(), **options):
        results = Refresher(home, load_settings(home), clock, **options).run(symbols, series)
        return results[0] if len(results) == 1 else results

    return run
