"""What a refresh does with symbols that came from the user's files."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from market.calendar import Calendar
from tests.kit.market import write_columns
from tests.kit.sources import YAHOO


@pytest.fixture
def own(ketfolio, fake, tmp_path):
    """Import the first rows of a stand-in's fund as a symbol."""

    def run(symbol, like, column="Close", scale=1.0):
        fund, path = fake.fund(like), tmp_path / "own.csv"
        pd.DataFrame({"Date": fund.days, column: fund.close * scale})[:100].to_csv(
            path, index=False
        )
        assert ketfolio("data", "import", path, "--symbol", symbol).code == 0

    return run


@pytest.mark.parametrize(("column", "scale"), [("Close", 1), ("Adj Close", 0.93)])
def test_a_ticker_is_continued_where_the_source_agrees(own, fake, fetch, store, column, scale):
    own("GSPC", "^GSPC", column, scale)
    assert fetch("^GSPC").last_day == date(2024, 3, 8)
    (info,) = store.infos()
    assert (info.source, store.read("GSPC").columns["close"][0]) == (
        "yahoo",
        fake.fund("^GSPC").close[0],
    )


def test_another_fund_with_the_same_ticker_is_not_spliced_on(own, fetch, store):
    own("GOLD", like="XYZ")
    written = store.revision()
    assert "does not match what is stored" in fetch("GOLD").failures[0]
    assert store.revision() == written
    assert fetch("GOLD", replace=True).status == "updated"


def test_replacing_a_longer_history_takes_all_that_the_source_has(fake, fetch, store):
    days = Calendar().trading_days(date(2020, 1, 2), date(2024, 3, 1))
    write_columns(store, "SPY", days, close=np.full(len(days), 5.0))
    fetch("SPY", replace=True)
    assert store.read("SPY").first_day == pd.Timestamp(fake.fund("SPY").days[0]).date()


def test_sector_names_and_own_series_are_never_sent_to_a_source(own, fake, fetch):
    own("Steel", like="XYZ")
    own("MOOD", like="XYZ", column="Value")
    assert {one.status for one in fetch("Steel", series=["MOOD"])} == {"skipped"}
    assert not fake.requests


@pytest.mark.parametrize("setting", ["offline = true", 'offline = false\nnever_fetch = ["spy"]'])
def test_fetching_can_be_turned_off(fake, fetch, home, setting):
    home.settings_file.write_text(
        home.settings_file.read_text().replace("offline = false", setting)
    )
    assert fetch("SPY").status == "skipped"
    assert not fake.requests


def test_an_import_during_a_download_is_not_lost(fake, fetch, store, tmp_path, ketfolio):
    def import_meanwhile(_):
        fund = fake.fund("SPY")
        rows = f"2022-12-30,{fund.close[0]}\n{fund.days[0]},{fund.close[0]}\n"
        (tmp_path / "SPY.csv").write_text(f"Date,Close\n{rows}")
        ketfolio("data", "import", tmp_path / "SPY.csv")

    fake.fail(YAHOO, import_meanwhile, times=1)
    fetch("SPY")
    assert (store.read("SPY").first_day, store.read("SPY").last_day) == (
        date(2022, 12, 30),
        date(2024, 3, 8),
    )


def test_a_damaged_file_fails_only_its_own_symbol(fetch, store):
    store.folder.mkdir()
    (store.folder / "XLE.parquet").write_text("damaged")
    assert [one.status for one in fetch("XLE", "SPY")] == ["failed", "updated"]
