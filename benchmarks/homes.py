"""Scratch home folders with made-up prices."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from config.home import Home
from market.store import Store
from tests.kit.market import funds, write_market

FIRST_DAY, LAST_DAY = date(2005, 1, 3), date(2024, 12, 31)


@contextmanager
def made_up_home(
    n_funds: int = 47, first: date = FIRST_DAY, last: date = LAST_DAY
) -> Iterator[Home]:
    """With the index, a universe of funds and every macro series."""
    with tempfile.TemporaryDirectory(prefix="ketfolio-bench-") as folder:
        home, universe = Home(Path(folder)), funds(n_funds)
        write_market(Store(home.data), ("SPY", "^GSPC", *universe), first, last)
        home.settings_file.write_text(f"[market]\nuniverse = {json.dumps(universe)}\n")
        yield home
