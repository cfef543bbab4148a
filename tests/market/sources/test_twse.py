"""Taiwan's sectors, a day at a time."""

import json
from datetime import date
from itertools import pairwise

import pytest
from filelock import FileLock

from market.calendar import Calendar
from tests.kit.sources import TWSE

DAYS = Calendar("XTAI").trading_days(date(2024, 1, 15), date(2024, 3, 8)).tolist()


@pytest.fixture(autouse=True)
def _from_january(fake, home):
    fake.configure(home, "twse_from = 2024-01-15")


def days_asked(fake):
    return [
        date.fromisoformat(query["date"]) for *_, query in fake.calls(f"{TWSE}/zh/afterTrading/MI")
    ]


def test_sectors_become_a_group_within_the_rate_limit(fake, fetch, store):
    assert {result.status for result in fetch("@twse")} == {"updated"}
    assert store.expand(["@twse"]) == ("TWSE:Cement", "TWSE:Semiconductors", "TWSE:Shipping")
    shipping = store.read("TWSE:Shipping")
    assert shipping.days.tolist() == DAYS
    assert shipping.columns["close"].tolist() == [1000 + day.day for day in DAYS]
    assert shipping.columns["traded_value"].tolist() == [day.day * 1e9 for day in DAYS]
    moments = [moment for moment, *_ in fake.calls(TWSE)]
    assert min((later - earlier).total_seconds() for earlier, later in pairwise(moments)) > 5 / 3


@pytest.mark.parametrize("reply", ["drop", "html", lambda body: body | {"date": "20200102"}])
def test_a_download_that_fails_resumes_where_it_stopped(fake, fetch, store, reply):
    fake.fail(TWSE, reply, skip=2 * 23 + 1)
    assert {(one.status, one.last_day) for one in fetch("@twse")} == {("failed", DAYS[22])}
    fake.mend()
    fake.requests.clear()
    fetch("@twse")
    assert days_asked(fake) == DAYS[23:]
    assert store.read("TWSE:Cement").days.tolist() == DAYS


def test_a_day_without_data_is_asked_for_again_only_by_a_thorough_fetch(fake, fetch, store):
    fake.typhoons.add(DAYS[3])
    fetch("@twse")
    assert DAYS[3] not in store.read("TWSE:Cement").days.tolist()
    fake.typhoons.clear()
    fake.requests.clear()
    assert fetch("TWSE:Cement").status == "current" and not fake.requests
    fetch("@twse", thorough=True)
    assert days_asked(fake) == [DAYS[3]]
    assert store.read("TWSE:Cement").days.tolist() == DAYS


def test_two_downloads_do_not_share_the_rate_limit(fake, fetch, store):
    store.folder.mkdir()
    with FileLock(store.folder / ".twse.lock"):
        assert "another process" in fetch("@twse").failures[0]
    assert not fake.requests


def test_the_exchanges_real_replies_give_its_sectors(
    fake, fetch, home, clock, store, reference_data
):
    for report, name in (("MI_INDEX", "MI_INDEX"), ("BFIAMU", "BFIAMU_sector_turnover")):
        real = json.loads((reference_data / f"api-replies/twse_{name}_20230130.json").read_bytes())
        fake.fail(f"{TWSE}/zh/afterTrading/{report}", lambda _, real=real: real)
    fake.configure(home, "twse_from = 2023-01-30")
    clock.move_to(clock.now().replace(2023, 1, 30, 12))
    assert len(fetch("@twse")) == 28
    # Each sector counts once: together they are about the day's trading in ordinary shares.
    total = sum(store.read(name).columns["traded_value"][0] for name in store.expand(["@twse"]))
    assert total == pytest.approx(3.3e11, rel=0.01)
