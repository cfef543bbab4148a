import csv
import io
import shutil
import subprocess
import sys

import pytest

from cli.listing import print_csv
from tests.kit.lived import LAST_DECISION, MARKUP


def test_decisions_filter_by_book_and_date(ketfolio):
    wanted = ("--book", "MAIN", "--from", "2024-10-11", "--to", "2024-11-01")
    rows = ketfolio("decisions", "list", *wanted, "--json").json
    assert [(row["date"], row["status"], row["execution"]) for row in rows] == [
        ("2024-10-11", "decided", "traded"),
        ("2024-10-18", "missed", "not_traded"),
        ("2024-10-25", "decided", "unchanged"),
        ("2024-11-01", "decided", "not_traded"),
    ]
    assert all(row["weights"] == {"SPY": 0.9} for row in rows)


def test_a_symbol_matches_the_weeks_that_held_it_and_the_week_that_sold_it(ketfolio):
    every = ketfolio("decisions", "list", "--book", "rotation", "--json").json
    held = [row["date"] for row in every if "F001" in row["weights"]]
    orders = ketfolio("orders", "list", "--book", "rotation", "--symbol", "f001", "--json").json
    found = ketfolio("decisions", "list", "--book", "rotation", "--symbol", "f001", "--json").json
    assert {order["symbol"] for order in orders} == {"F001"}
    assert {row["date"] for row in found} == {*held, *(order["decided_on"] for order in orders)}
    assert len(held) < len(found) < len(every)


def test_orders_give_each_fill_against_its_expected_price(ketfolio):
    orders = ketfolio("orders", "list", "--book", "rotation", "--json").json
    assert [order["date"] for order in orders] == sorted(order["date"] for order in orders)
    assert {order["side"] for order in orders} == {"buy", "sell"}
    for order in orders:
        gap = order["fill_price"] / order["expected_price"] - 1
        assert order["slippage"] == pytest.approx(gap if order["side"] == "buy" else -gap)
        assert order["status"] == "filled" and order["filled_qty"] > 0


def test_the_table_has_the_newest_rows_and_says_so(ketfolio):
    lines = ketfolio("decisions", "list", "--book", "past").out.splitlines()
    assert lines[20].startswith(f"{LAST_DECISION}  past  history")
    assert "newest 20" in lines[-1]
    assert len(ketfolio("decisions", "list", "--last", 30).out.splitlines()) == 31


@pytest.mark.parametrize("listing", ["decisions", "orders"])
def test_messages_stay_text_in_the_terminal_and_in_spreadsheets(ketfolio, listing):
    assert MARKUP.replace("\x1b", " ") in ketfolio(listing, "list", "--last", 999).out
    exported = ketfolio(listing, "list", "--csv").out
    assert len(list(csv.DictReader(io.StringIO(exported)))) == len(
        ketfolio(listing, "list", "--json").json
    )
    assert "marked" in exported and "\x1b" not in exported


def test_csv_defuses_formulas_and_keeps_numbers(capsys):
    print_csv(["a"], [["=1+1", " @SUM(A1)", "\t-2+3", "ok;+1", {"=X": 0.5}, -2.5, "SPY"]])
    cells = next(csv.reader(capsys.readouterr().out.splitlines()[1:]))
    assert cells == ["'=1+1", "' @SUM(A1)", "' -2+3", "ok;'+1", "'=X: 0.5", "-2.5", "SPY"]


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (("decisions", "list", "--book", "mian"), "Did you mean main?"),
        (("orders", "list", "--from", "2024-02-01", "--to", "2024-01-01"), "is after the end"),
        (("orders", "list", "--json", "--csv"), "not both"),
        (("decisions", "show", "2001-01-01"), "no decision on or before 2001-01-01"),
        (("decisions", "replay", "--book", "new"), "no decision of new yet"),
        (("report", "--tear-sheet"), "--book"),
    ],
)
def test_wrong_requests_say_why(ketfolio, args, said):
    ran = ketfolio(*args)
    assert ran.code and said in ran.err


def test_a_new_home_lists_nothing_and_stays_empty(ketfolio, home):
    shutil.rmtree(home.root)
    assert ketfolio("decisions", "list", "--json").json == []
    assert "ketfolio books add" in ketfolio("report").err
    assert not home.root.exists()


def test_lists_import_nothing_heavy(home):
    command = [sys.executable, "-X", "importtime", "-m", "cli", "--home", home.root]
    ran = subprocess.run([*command, "decisions", "list"], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "sqlalchemy" in imported
    assert not imported & {"numpy", "pandas", "jinja2", "torch"}
