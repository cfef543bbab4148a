import csv
import io
import json
import re
import shutil
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pytest

from bot.books.closing import close_book
from bot.books.opening import add_book
from bot.books.policies import promote
from bot.cycle.desk import Desk
from bot.ledger.database import open_ledger
from bot.review import backtests
from bot.review.backtests import backtest_beside_baselines
from bot.review.reporting import write_book_report
from config.settings import load_settings
from market.clock import SteppedClock
from portfolio.backtest import run_backtest
from portfolio.baselines import rule_spec
from portfolio.policy import market_for
from portfolio.rules import Rule
from reports.comparison import Comparison
from reports.pnl import total_profit
from tests.kit.browser import PHONE, Tab, chromium
from tests.kit.lived import LAST_CLOSE, LAST_DECISION, SETTINGS, SPLIT_DAY, run_days
from tests.kit.market import write_prices

SPAN = ("--from", "2023-09-01", "--to", LAST_CLOSE)


def words(path):
    """What a reader sees, without scripts and styles."""
    page = Path(path).read_text().partition("<main>")[2].partition("</main>")[0]
    return re.sub(r"<script.*?</script>|<[^>]*>", " ", page, flags=re.DOTALL)


@pytest.mark.parametrize("book", ["main", "paper", "past", "rotation", "new"])
def test_profit_adds_up_to_the_change_in_equity_to_the_cent(ketfolio, book):
    ran = ketfolio("report", "--book", book, "--json")
    report = json.loads(ran.out, parse_float=Decimal)
    parts = ("realised", "unrealised", "dividends", "interest", "costs")
    total = sum(row[part] for row in report["profit_by_symbol"].values() for part in parts)
    assert total == report["profit"]["total"] == report["equity"] - report["deposited"]
    assert not re.search(r"\b(nan|inf|None)\b", words(report["path"]), re.IGNORECASE)


def test_a_simulated_book_reports_what_its_backtest_does(ketfolio):
    book = ketfolio("report", "--book", "rotation", "--json").json
    tested = ketfolio("backtest", "momentum", *SPAN, "--json").json
    assert book["baselines"] == tested["baselines"]
    assert list(book["baselines"]) == ["equal-weight", "buy-and-hold"]
    assert book["cagr"] == pytest.approx(tested["cagr"], abs=1e-4)
    assert "simulated history" in words(book["path"])


def test_a_backtest_and_its_book_agree_by_symbol_and_by_week(home):
    settings = load_settings(home)
    book = write_book_report(home, settings, "rotation").record
    first_fill = book.fills[0].date
    tested = backtest_beside_baselines(home, settings, "momentum", first_fill, LAST_CLOSE).record()
    assert total_profit(tested.profits.values()).total == tested.equity - tested.deposited
    for symbol, profit in book.profits.items():
        assert tested.profits[symbol] == pytest.approx(profit, abs=2)
    assert (tested.weights - book.weights).abs().max(axis=None) < 1e-3


def test_a_short_live_record_says_what_it_can_and_what_went_wrong(ketfolio):
    report = ketfolio("report", "--book", "main", "--json").json
    assert report["cagr"] is report["sharpe"] is None
    assert (report["from"], report["deposited"]) == ("2024-10-01", 15_000)
    assert abs(report["total_return"]) < 0.05  # though half as much again was paid in
    page = words(report["path"])
    for said in ("shows only that the machinery works", "was missed", "decided but not traded"):
        assert said in page


def test_baselines_start_with_a_book_that_was_added_midweek(home):
    comparison = write_book_report(home, load_settings(home), "main").comparison
    for daily in (comparison.daily, comparison.baselines["volatility-target"]):
        assert (daily["exposure"].iloc[:2] > 0).tolist() == [False, True]


def test_fills_before_a_split_are_listed_as_traded_and_drawn_on_the_price(home):
    record = write_book_report(home, load_settings(home), "main").record
    for fill in record.fills:
        close = record.closes.loc[str(fill.date), "SPY"]
        assert fill.date < SPLIT_DAY and fill.price == pytest.approx(2 * close, rel=0.03)
        assert fill.price / fill.split_factor == pytest.approx(close, rel=0.03)


def test_a_book_that_changed_policy_and_closed_keeps_its_whole_record(ketfolio, home):
    home.ledger_file.unlink()
    with open_ledger(home) as ledger:
        clock = SteppedClock(datetime(2024, 10, 2, 12, tzinfo=UTC))
        desk = Desk(home, load_settings(home), ledger, clock, refresh=None)
        add_book(desk, "b", "buy-and-hold", "sim", Decimal(10_000))
        run_days(desk, date(2024, 10, 2), date(2024, 10, 15))
        promote(desk, "b", "momentum")
        run_days(desk, date(2024, 10, 16), date(2024, 11, 5))
        close_book(desk, "b")
        run_days(desk, date(2024, 11, 6), date(2024, 11, 19))
    report = ketfolio("report", "--json").json
    assert report["kind"].startswith("closed") and report["from"] == "2024-10-04"
    assert "It has traded buy-and-hold, then momentum from 2024-10-18" in report["notes"][0]
    assert report["profit"]["unrealised"] == 0 and report["profit_by_symbol"]["SPY"]["realised"]
    assert report["profit"]["total"] == pytest.approx(report["equity"] - report["deposited"])
    assert not ketfolio("decisions", "replay", "--all").code


def test_a_report_without_data_still_has_the_profit(ketfolio, home):
    shutil.rmtree(home.data)
    report = ketfolio("report", "--book", "paper", "--json").json
    assert report["baselines"] == {} and report["profit"]["total"]
    assert "There are no baselines" in words(report["path"])


def test_the_summary_has_every_book_and_keeps_history_apart(ketfolio):
    summary = ketfolio("report", "--json").json
    assert [one["book"] for one in summary["books"]] == ["main", "new", "paper", "past", "rotation"]
    assert len(re.findall(r"\sAll\s+[-+]", words(summary["path"]))) == 3


def test_one_week_of_a_backtest_in_cash_is_a_sensible_page(ketfolio):
    week = ("--from", "2024-11-18", "--to", "2024-11-22")
    page = words(ketfolio("backtest", "trend", *week, "--report", "--json").json["path"])
    assert "over 1 week" in page and "Nothing was traded" in page and "Only cash was held" in page
    assert "% a year" not in page and "nan" not in page.split()


def test_a_backtest_exports_its_trades(ketfolio):
    trades = list(csv.DictReader(io.StringIO(ketfolio("backtest", "trend", *SPAN, "--csv").out)))
    orders = ketfolio("orders", "list", "--book", "past", "--json").json
    for trade, order in zip(trades, orders, strict=True):
        assert (trade["date"], trade["side"]) == (order["date"], order["side"])
        assert float(trade["qty"]) == pytest.approx(order["filled_qty"], abs=1e-3)


def test_a_report_draws_in_a_browser_without_the_network(ketfolio, home):
    home.settings_file.write_text(f"label = '</script><b id=\"marked\">label</b>'{SETTINGS}")
    url = Path(ketfolio("report", "--book", "rotation", "--json").json["path"]).as_uri()
    with chromium() as browser:
        tab = Tab(browser, PHONE)
        assert '<b id="marked">label</b>' in tab.open(url)
        assert tab.count(".plot .plot-container") == tab.count("figure") == 4
        tab.page.select_option("select", "F002")
        tab.page.wait_for_selector("figure:has(select) .legendtext:text('F002')")
        assert not tab.count("#marked") and not tab.scrolls_sideways()
        assert not tab.errors
        assert [asked for asked in tab.requests if not asked.startswith("data:")] == [url]


def test_symbols_stay_text_in_tables_and_charts(ketfolio, home, store):
    symbol = "<b id=marked>"
    write_prices(store, symbol, date(2022, 1, 3), LAST_CLOSE)
    home.settings_file.write_text(f"[market]\nuniverse = ['{symbol}', 'F000']")
    path = ketfolio("backtest", "equal-weight", *SPAN, "--report", "--json").json["path"]
    page = Path(path).read_text()
    figures = [json.loads(one) for one in re.findall(r'json">(.*?)</script>', page)]
    assert "&lt;b id=marked&gt;" in words(path) and "&lt;b id=marked&gt;" in str(figures)
    assert symbol not in page and symbol not in str(figures)


def test_profit_adds_up_where_fills_are_at_the_close_just_seen(home, store):
    settings = load_settings(home)
    spec = rule_spec("equal-weight", settings, store).model_copy(update={"looks_ahead": True})
    market = market_for(spec, store, settings, until=LAST_DECISION)
    result = run_backtest(Rule(spec), market, settings, date(2024, 1, 1), LAST_DECISION)
    record = backtests.Tested(result, market, Comparison("p", result.daily, {}), []).record()
    assert total_profit(record.profits.values()).total == record.equity - record.deposited
