"""`make soak`."""

import statistics
import subprocess
from collections import Counter
from datetime import date

import numpy as np
import pytest

from bot.service.child import Child, Stop
from config.home import Home
from market.store import Store
from tests.bot.service.rig import Rig, SharedClock, at, open_prices
from tests.bot.service.soak import NYSE, Soak, audit_balances, audit_orders
from tests.kit.alpaca.server import FakeAlpaca
from tests.kit.market import funds, write_columns, write_market

WEEKS = 520
FUNDS = funds(5)
SPLITS = [(date(2017, 6, 14), "F001", 2), (date(2022, 3, 9), "F003", 0.25)]


@pytest.fixture
def small_disk(tmp_path):
    """A file system of its own, which can be filled. Only root may mount one."""
    folder = tmp_path / "disk"
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", folder], check=False)
    yield folder
    if folder.is_mount():
        subprocess.run(["umount", "--lazy", folder], check=True)


def write_history(store):
    write_market(store, ("SPY", *FUNDS), date(2013, 6, 3), date(2025, 1, 31))
    for day, symbol, ratio in SPLITS:
        data = store.read(symbol)
        split = np.where(data.days == np.datetime64(day), ratio, 1.0)
        write_columns(store, symbol, data.days, split=split, **data.columns)


@pytest.mark.soak
def test_ten_years_of_faults_double_no_order_lose_no_fill_and_leak_no_memory(
    small_disk, tmp_path, inbox
):
    home, clock_file = Home(small_disk / "home"), tmp_path / "clock"
    rig = Rig(home, SharedClock(clock_file, at("2015-01-05 12:00")))
    write_history(Store(home.data))
    with (
        FakeAlpaca(rig.clock, open_prices(home), cash=100_000) as alpaca,
        Child(home, Stop()) as host,
    ):
        alpaca.account.whole_shares.add("F002")
        market = f"market.universe = {list(FUNDS)}\nmarket.top = 2\nalpaca.url = '{alpaca.url}'"
        rig.configure(market, alpaca.keys | {"KETFOLIO_NOTIFY_URLS": inbox.notify_url})
        rig.add_book("even", "equal-weight", "alpaca", 60_000)
        rig.add_book("main", "momentum", "alpaca", 40_000)
        rig.add_book("simulated", "volatility-target")
        soak = Soak(
            *(rig, alpaca, inbox, host, clock_file),
            seed=1,
            can_fill_disk=small_disk.is_mount(),
            splits=list(SPLITS),
        )
        week_ends, memory_mb = NYSE.week_ends(date(2015, 1, 5), date(2025, 1, 31))[:WEEKS], []
        for number, week_end in enumerate(week_ends):
            soak.may_kill_service = number < WEEKS // 4  # after that, one process lives on
            soak.week(week_end)
            memory_mb.append(soak.memory_mb())

    account = alpaca.account
    audit_orders(rig, account)
    weeks = rig.weeks()
    assert [day for day, _, _ in weeks] == [str(day) for day in week_ends[: len(weeks)]]
    outcomes = Counter(status if status != "decided" else end for _, status, end in weeks)
    early, late = (statistics.median(memory_mb[k - 20 : k]) for k in (WEEKS // 4 + 40, WEEKS))
    figures = {
        **soak.counts,
        "weeks of one book": dict(outcomes),
        "requests": len(alpaca.requests),
        "orders": dict(Counter(order.status for order in account.orders.values())),
        "cash gap from rounding": f"{audit_balances(rig, account):.2f}",
        "digests and alarms": (len(inbox.digests), len(inbox.alarms)),
        "service memory, MB": f"{early:.1f} early, {late:.1f} at the end",
        "ledger, MB": f"{home.ledger_file.stat().st_size / 1e6:.1f}",
    }
    print("", *(f"{name}: {value}" for name, value in figures.items()), sep="\n")
    assert "This is a bug" not in (tmp_path / "service.log").read_text()
    assert len(weeks) >= WEEKS - 3 and outcomes["traded"] + outcomes["unchanged"] > 0.8 * WEEKS
    assert soak.counts["SIGKILLs in all"] > WEEKS / 5
    # A service that is killed between sending a digest and noting that sends it again.
    assert 0.8 * WEEKS < len(inbox.digests) <= WEEKS + soak.counts["SIGKILLs of the service"]
    assert late < early + 5
