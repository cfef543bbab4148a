"""Series from FRED's download link and from its API."""

from datetime import date

import numpy as np
import pytest

from tests.kit.sources import FRED, FRED_API, KEYS

PATHS = {"fred": FRED, "fred-api": FRED_API}


@pytest.fixture(params=PATHS)
def source(request, fake, home):
    fake.configure(home, f'series_sources = ["{request.param}"]', keys=True)
    return request.param


def test_a_missing_value_is_neither_zero_nor_a_row(source, fake, fetch, store):
    fake.page_rows = 100
    result = fetch(series=["DGS10"])
    assert (result.status, result.source, result.last_day) == ("updated", source, date(2024, 3, 7))
    stored = store.read("DGS10")
    weekdays = np.busday_count(stored.first_day, date(2024, 3, 8))
    assert len(stored.days) == weekdays - 1 and np.datetime64("2023-12-25") not in stored.days
    assert stored.columns["close"].min() > 1


def test_history_that_is_no_longer_served_is_kept(source, fake, fetch, clock, store):
    fetch(series=["BAMLH0A0HYM2"])
    before = store.read("BAMLH0A0HYM2")
    fake.series_from["BAMLH0A0HYM2"] = date(2024, 1, 1)
    clock.sleep(7 * 86_400)
    fetch(series=["BAMLH0A0HYM2"])
    after = store.read("BAMLH0A0HYM2")
    assert after.last_day == date(2024, 3, 14)
    assert np.array_equal(after.columns["close"][: len(before.days)], before.columns["close"])


def no_values(body):
    if isinstance(body, str):
        return "observation_date,DGS10\n2024-03-01,.\n"
    return {"count": 1, "offset": 0, "observations": [{"date": "2024-03-01", "value": "."}]}


def another_series(_):
    return "observation_date,GDP\n2024-03-01,5\n"


@pytest.mark.parametrize(
    "reply", [429, 500, 404, "html", "empty", "drop", no_values, another_series]
)
def test_a_bad_reply_changes_nothing_and_never_shows_the_key(source, fake, fetch, store, reply):
    fetch(series=["DGS10"])
    good = store.revision()
    fake.fail(PATHS[source], reply)
    result = fetch(series=["DGS10"])
    assert (result.status, store.revision()) == ("failed", good)
    assert KEYS["FRED_API_KEY"] not in repr(result)
    assert len(fake.calls(PATHS[source])) <= 1 + 3


def test_a_refused_key_falls_back_to_the_download_link(fake, fetch, home):
    (home.root / "secrets.env").write_text("FRED_API_KEY=revoked")
    results = fetch(series=["DGS2", "DGS10"])
    assert [(one.source, one.fell_back) for one in results] == [("fred", True)] * 2
    assert len(fake.calls(FRED_API)) == 1


def test_a_revision_is_taken_and_reported(fake, fetch, store):
    fetch(series=["DGS10"])
    fake.fail(FRED, lambda body: body.rpartition(",")[0] + ",9.99\n")
    assert fetch(series=["DGS10"]).notes == ("Stored values revised: 1, the first on 2024-03-07.",)
    assert store.read("DGS10").columns["close"][-1] == 9.99


def test_a_series_past_its_own_staleness_limit_is_behind(fake, fetch):
    fake.fail(FRED, lambda body: body[: body.index("2024-02-01")])
    daily, monthly = fetch(series=["DGS10", "FEDFUNDS"])
    assert (daily.status, monthly.status) == ("behind", "updated")
