import subprocess
import sys

import pytest

from market.clock import SystemClock
from tests.kit.alpaca.server import FakeAlpaca
from tests.kit.market import write_market


@pytest.fixture
def added(ketfolio):
    return ketfolio("books", "add", "main", "--policy", "trend", "--cash", "$12,500.50", "--json")


def test_an_empty_home_says_how_to_add_a_book_and_stays_empty(ketfolio, home):
    assert "ketfolio books add" in ketfolio("status").out
    assert ketfolio("books", "list", "--json").json == []
    assert ketfolio("status", "--json").json["healthy"]
    assert "no book called" in ketfolio("books", "fund", "main", "5").err
    assert not home.root.exists()


def test_a_book_is_added_funded_and_closed(ketfolio, added):
    assert added.json["equity"] == 12_500.50
    assert "no data yet for SPY" in added.json["messages"][-1]
    assert ketfolio("books", "fund", "main", "-500.50", "--json").json["cash"] == 12_000
    assert "Next decide" in ketfolio("status").out
    assert ketfolio("books", "close", "main").out == "main is closed.\n"
    assert [book["status"] for book in ketfolio("books", "list", "--json").json] == ["closed"]
    assert ketfolio("status", "--json").json["next_run"] is None


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ("add MAIN --policy trend", "already a book called main"),
        ("add ../up --policy trend", "cannot name a book"),
        ("add b --policy trends", "trend"),
        ("add b --policy trend --cash 0", "positive"),
        ("add b --policy trend --cash 1,5", "not an amount"),
        ("add b --policy trend --cash nan", "not an amount"),
        ("add b --policy trend --broker live", "sim"),
        ("add b --policy trend --broker alpaca", "no Alpaca keys"),
        ("fund mian 5", "Did you mean main?"),
        ("fund m\udce4in 5", "not valid text"),
        ("adopt main", "is simulated"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(ketfolio, added, args, words):
    ran = ketfolio("books", *args.split())
    assert ran.code and words in ran.err
    assert [book["equity"] for book in ketfolio("books", "list", "--json").json] == [12_500.50]


def test_an_alpaca_book_is_added_and_follows_its_account_through_a_reset(
    ketfolio, home, monkeypatch
):
    def set_keys():
        for name, value in alpaca.keys.items():
            monkeypatch.setenv(name, value)

    with FakeAlpaca(SystemClock(), lambda symbol, moment: 500) as alpaca:
        home.root.mkdir()
        home.settings_file.write_text(f'[alpaca]\nurl = "{alpaca.url}"\n')
        set_keys()
        add = ("books", "add", "paper", "--policy", "trend", "--broker", "alpaca", "--cash")
        assert "not claimed" in ketfolio(*add, 100_001).err
        assert ketfolio(*add, 60_000, "--json").json["broker"] == "alpaca"
        assert ketfolio("books", "adopt", "paper").out == "paper already agrees with Alpaca.\n"
        alpaca.reset_account()
        set_keys()
        assert "books adopt paper" in ketfolio("books", "fund", "paper", 1).err
        assert "mismatch" in ketfolio("books", "list").out
        assert ketfolio("books", "adopt", "paper", "--json").json["mismatches"] == []


def test_halt_and_resume_for_one_book_and_for_all(ketfolio, added):
    ketfolio("halt", "--reason", "[red]\x1b[2J")
    shown = ketfolio("status").out
    assert "[red]" in shown and "\x1b" not in shown
    ketfolio("halt", "--book", "main")
    assert ketfolio("resume", "--book", "main", "--json").json["still_halted"]
    assert ketfolio("resume").out == "Trading has resumed.\n"
    assert ketfolio("status", "--json").json["books"][0]["halt"] is None


def test_simulate_prints_the_backtests_figures_and_marks_the_book(ketfolio, store):
    write_market(store)
    dates = ("trend", "--from", "2024-01-01", "--to", "2025-06-30", "--json")
    simulated = ketfolio("simulate", *dates, "--book", "past").json
    assert simulated["cagr"] == pytest.approx(ketfolio("backtest", *dates).json["cagr"], abs=1e-5)
    assert "The data ends on 2024-12-31." in simulated["notes"]
    (book,) = ketfolio("status", "--json").json["books"]
    assert (book["status"], book["equity"]) == ("history", simulated["equity"])
    assert "simulated history" in ketfolio("books", "fund", "past", "5").err


def test_status_imports_nothing_heavy(home, added):
    command = [sys.executable, "-X", "importtime", "-m", "cli", "--home", home.root, "status"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "sqlalchemy" in imported
    assert not imported & {"torch", "numpy", "pandas", "alembic", "exchange_calendars"}


@pytest.mark.parametrize("policy", ["trend", "momentum"])
def test_data_that_ended_long_ago_is_named_with_a_remedy(ketfolio, home, store, policy):
    write_market(store, ("SPY", "AAA", "BBB"))
    home.settings_file.write_text('[market]\nuniverse = "AAA,BBB"\ntop = 1\n')
    ended = f"is from {store.read('SPY').last_day})"
    added = ketfolio("books", "add", "main", "--policy", policy, "--now")
    previewed = ketfolio("run", "--dry-run")
    for ran in (added, previewed):
        assert ran.code == 0 and ended in ran.out and "ketfolio data import" in ran.out
    assert "no result yet" in ketfolio("report").out


def test_the_earliest_and_latest_dates_are_cut_to_the_data(ketfolio, store):
    write_market(store, ("SPY",))
    backtest = ("backtest", "buy-and-hold", "--json", "--from")
    whole = ketfolio(*backtest, "0001-01-01", "--to", "9999-12-31").json
    assert whole["to"] == str(store.read("SPY").last_day)
    for first, last in (("0001-01-01", "0001-01-02"), ("9999-12-30", "9999-12-31")):
        assert "the data runs from" in ketfolio(*backtest, first, "--to", last).err


def test_an_index_typed_in_lower_case_trades_under_its_stored_name(ketfolio, home, store):
    write_market(store, ("SPY",))
    home.settings_file.write_text('[market]\nindex = "spy"\n')
    ran = ketfolio(
        "backtest", "buy-and-hold", "--from", "2020-01-01", "--to", "2020-02-01", "--json"
    )
    assert ran.json["weeks"][0]["weights"] == {"SPY": 1}
