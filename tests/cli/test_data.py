"""The data commands, as a user runs them."""

import subprocess
import sys
from datetime import timedelta

import pytest

from market.clock import SystemClock
from tests.kit.market import SERIES_LEVELS
from tests.kit.sources import FRED, FakeSources

SMALL_MARKET = '[market]\nuniverse = ["XLE", "XLK", "XLU"]\ntop = 2'


@pytest.fixture
def fake(home):
    clock = SystemClock()
    with FakeSources(clock, first=clock.now().date() - timedelta(days=8 * 365)) as sources:
        sources.configure(home, "attempts = 1", top=SMALL_MARKET)
        yield sources


def test_a_fresh_home_goes_from_fetch_to_a_trained_policy_and_a_decision(ketfolio, fake):
    fetched = {row["symbol"]: row["status"] for row in ketfolio("data", "fetch", "--json").json}
    assert fetched == dict.fromkeys(
        ["SPY", "^GSPC", "XLE", "XLK", "XLU", *SERIES_LEVELS], "updated"
    )
    name = ketfolio("train", "index", "--quick", "--json").json["name"]
    added = ketfolio(
        "books", "add", "main", "--policy", name, "--broker", "sim", "--cash", 1000, "--now"
    )
    assert added.code == 0, added.err
    assert ketfolio("run", "--once").code == 0
    (decision,) = ketfolio("decisions", "list", "--json").json
    assert decision["status"] == "decided" and set(decision["weights"]) <= {"SPY"}


def test_fetch_gets_what_a_book_needs_after_the_settings_have_changed(ketfolio, fake, home):
    ketfolio("data", "fetch", "XLE", "XLK", "XLU", "SPY", "DFF")
    assert ketfolio("books", "add", "old", "--policy", "equal-weight", "--cash", 1000).code == 0
    fake.configure(home, top=SMALL_MARKET.replace("XLU", "XLV"))
    assert {"XLU", "XLV"} <= {row["symbol"] for row in ketfolio("data", "fetch", "--json").json}


def test_a_failed_fetch_names_the_source_and_exits_non_zero(ketfolio, fake):
    fake.fail(FRED, 503)
    ran = ketfolio("data", "fetch", "SPY", "--series", "T10Y2Y")
    assert ran.code == 1 and "T10Y2Y: fred has a fault (HTTP 503)" in ran.out
    assert [row["symbol"] for row in ketfolio("data", "list", "--json").json] == ["SPY"]


def test_an_offline_home_says_so(ketfolio):
    assert "offline" in ketfolio("data", "fetch").err


@pytest.mark.parametrize("symbol", ["^GSPC", "BRK.B", "0050"])
def test_import_says_what_it_understood_and_show_gives_it_back(ketfolio, tmp_path, symbol):
    path = tmp_path / f"{symbol}.csv"
    path.write_text("Date,Open,Close/Last\n01/17/2024,,$6.25\n01/12/2024,$5,$5.5\n")
    said = ketfolio("data", "import", path).out.splitlines()[1].split()
    assert said == [
        symbol,
        "prices",
        "2024-01-12",
        "2024-01-17",
        "Close/Last",
        "not",
        "stated",
        "new",
        "2",
    ]
    assert ketfolio("data", "show", symbol, "--json").json == [
        {"date": "2024-01-12", "close": 5.5, "open": 5},
        {"date": "2024-01-17", "close": 6.25, "open": None},
    ]
    (listed,) = ketfolio("data", "list", "--json").json
    assert (listed["gaps"], listed["stale"], listed["source"]) == (1, True, f"file {path.name}")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[data]\nprice_source = 'yahoo'", "Did you mean price_sources?"),
        ("[data]\nprice_sources = ['stooq']", "'yahoo' or 'alpaca'"),
        ("[data.series.MOOD]\nlag = 1", "lag_days"),
        ("[data.urls]\nfred_api = 'http://example.invalid'", "data.urls.fred_api is wrong"),
    ],
)
def test_a_wrong_setting_names_the_key_and_the_fix(ketfolio, home, text, said):
    home.root.mkdir()
    home.settings_file.write_text(text)
    assert said in ketfolio("data", "list").err


def test_refreshing_imports_no_client_until_one_is_needed():
    heavy = "{'yfinance', 'alpaca', 'torch'}"
    code = f"import sys, market.refresh, bot.data_needs; sys.exit(len({heavy} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_all_of_the_reference_data_imports_without_options(ketfolio, reference_data):
    report = ketfolio(
        "data", "import", reference_data / "us", reference_data / "taiwan", "--json"
    ).json
    assert sorted(map(len, report["groups"].values())) == [17, 27, 47]
    assert {row["calendar"] for row in report["symbols"] if "taiwan" in row["file"]} == {"XTAI"}
