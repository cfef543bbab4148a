"""Prices through yfinance and alpaca-py, from a loopback server."""

from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest

from config.errors import SourceError
from config.settings import load_settings
from market.calendar import Calendar
from market.loading import load_market
from market.refresh import probe_sources
from market.sources.yahoo import bars_of, yahoo_ticker
from tests.kit.sources import ACTIONS, BARS, YAHOO

FRIDAY, TUESDAY, NEXT_FRIDAY = date(2024, 3, 8), date(2024, 3, 12), date(2024, 3, 15)
WEEK = 7 * 86_400
PATHS = {"yahoo": YAHOO, "alpaca": BARS}


@pytest.fixture(params=["yahoo", "alpaca"])
def source(request, fake, home):
    fake.configure(home, f'price_sources = ["{request.param}"]', keys=True)
    return request.param


def market_of(store, home):
    return load_market(store, load_settings(home), Calendar(), ["SPY"])


def as_traded(store, home):
    market = market_of(store, home)
    return (market.close * market.split_factor)[:, 0]


def files(store):
    return {path.name: path.read_bytes() for path in store.folder.glob("*.parquet")}


def quote_of(body):
    return body["chart"]["result"][0]["indicators"]["quote"][0]


def without_last_price(body):
    for name in ("open", "high", "low", "close"):
        quote_of(body)[name][-1] = None


def test_history_arrives_whole_across_pages(source, fake, fetch, store):
    fake.page_rows = 100
    result = fetch("SPY")
    assert (result.status, result.source, result.last_day) == ("updated", source, FRIDAY)
    stored = store.read("SPY")
    assert np.array_equal(stored.days, Calendar().trading_days(fake.first, FRIDAY))
    assert np.array_equal(stored.columns["close"], fake.fund("SPY").close[: len(stored.days)])


def test_what_is_up_to_date_is_not_asked_for(fake, fetch):
    fetch("SPY")
    asked = len(fake.requests)
    assert fetch("SPY").status == "current"
    assert len(fake.requests) == asked


@pytest.mark.parametrize("hour_utc", [16, 21])
def test_a_bar_that_may_be_unfinished_is_not_stored(source, fetch, clock, hour_utc):
    clock.move_to(datetime(2024, 3, 8, hour_utc, 5, tzinfo=UTC))
    result = fetch("SPY")
    assert (result.status, result.last_day) == ("updated", date(2024, 3, 7))


@pytest.mark.parametrize("ratio", [2, 1.5, 0.1])
def test_a_new_split_and_dividend_leave_no_false_jump(
    source, fake, fetch, clock, store, home, ratio
):
    fund = fake.fund("SPY")
    fund.dividends[date(2023, 6, 16)] = 1.5
    fetch("SPY")
    before, unsplit = (
        market_of(store, home).level[:, 0],
        fund.on(TUESDAY) / fund.on(date(2024, 3, 11)),
    )
    fund.split(TUESDAY, ratio)
    fund.dividends[NEXT_FRIDAY] = 0.4
    clock.sleep(WEEK)
    assert fetch("SPY").status == "updated"
    market = market_of(store, home)
    level, row = market.level[:, 0], market.row(TUESDAY)
    assert level[: len(before)] / level[0] == pytest.approx(before / before[0])
    assert level[row] / level[row - 1] == pytest.approx(unsplit)
    assert market.dividend[-1, 0] == pytest.approx(0.4)
    assert as_traded(store, home) == pytest.approx(fund.close[: len(level)])


def test_a_split_on_a_day_still_trading_waits_for_its_bar(source, fake, fetch, clock, store, home):
    fund = fake.fund("SPY")
    fund.split(TUESDAY, 2)
    clock.move_to(datetime(2024, 3, 12, 15, tzinfo=UTC))
    fetch("SPY")
    assert store.read("SPY").columns["close"][-1] == pytest.approx(fund.on(date(2024, 3, 11)))
    clock.sleep(WEEK)
    fetch("SPY")
    traded = as_traded(store, home)
    assert traded == pytest.approx(fund.close[: len(traded)])


def test_a_split_that_is_listed_late_counts_once(source, fake, fetch, clock, store, home):
    fetch("SPY")
    fund = fake.fund("SPY")
    fund.split(TUESDAY, 1.5)
    fake.fail(YAHOO, lambda body: body["chart"]["result"][0]["events"].clear())
    fake.fail(ACTIONS, lambda body: body["corporate_actions"].clear())
    clock.sleep(WEEK)
    fetch("SPY")
    assert np.abs(np.diff(np.log(market_of(store, home).level[:, 0]))).max() < 0.1
    assert store.read("SPY").columns["split"].prod() == 1.5
    fake.mend()
    clock.sleep(WEEK)
    fetch("SPY")
    traded = as_traded(store, home)
    assert traded == pytest.approx(fund.close[: len(traded)])


def test_an_unadjusted_split_is_caught_and_a_real_crash_passes(source, fake, fetch, clock, store):
    fetch("SPY", "XOP")
    for symbol, factor in (("SPY", 0.5), ("XOP", 0.65)):
        fund = fake.fund(symbol)
        fund.close[fund.days >= np.datetime64(TUESDAY)] *= factor
    clock.sleep(WEEK)
    halved, crashed = fetch("SPY", "XOP")
    assert (halved.status, halved.last_day) == ("failed", FRIDAY)
    assert "2024-03-12" in halved.failures[0] and "--jumps" in halved.failures[0]
    assert (crashed.status, crashed.last_day) == ("updated", NEXT_FRIDAY)
    fetch("SPY", jumps="splits")
    clock.sleep(WEEK)
    assert fetch("SPY").status == "updated"  # what was settled once stays settled
    assert store.read("SPY").columns["split"].prod() == 2


@pytest.mark.parametrize("reply", [429, 500, 404, "html", "empty", "drop", lambda _: "{}"])
def test_a_failed_fetch_leaves_good_data_as_it_was(source, fake, fetch, clock, store, reply):
    fetch("SPY")
    good = files(store)
    clock.sleep(WEEK)
    fake.fail(PATHS[source], reply)
    fake.requests.clear()
    result = fetch("SPY")
    assert (result.status, result.last_day, files(store)) == ("failed", FRIDAY, good)
    assert result.failures[0].startswith(source)
    assert len(fake.calls(PATHS[source])) <= 6  # yfinance itself sends a refused request twice


@pytest.mark.parametrize("reply", ["drop", "html", 503])
def test_one_bad_reply_is_retried(source, fake, fetch, reply):
    fake.fail(PATHS[source], reply, times=1)
    result = fetch("SPY")
    assert (result.status, result.failures) == ("updated", ())


def test_a_silent_source_times_out_once_for_all_symbols(source, fake, fetch, home):
    fake.configure(home, f'price_sources = "{source}"\ntimeout_seconds = 0.2\nattempts = 1')
    fake.fail(PATHS[source], "silence")
    results = fetch("SPY", "XLE", "XLK")
    assert all("did not answer" in result.failures[0] for result in results)
    assert len(fake.calls(PATHS[source])) == 1


def test_one_unknown_symbol_does_not_stop_the_others(source, fake, fetch):
    fake.unknown.add("GONE")
    gone, spy = fetch("GONE", "SPY")
    assert (gone.status, spy.status) == ("failed", "updated")
    assert gone.failures == (f"{source} has no prices for GONE.",)


@pytest.mark.parametrize("bars", [None, {}, {"SPY": []}, {"SPY": None}, {"SPY": [{"t": "x"}]}])
def test_no_bars_from_alpaca_is_a_named_failure(fake, fetch, home, store, bars):
    fake.configure(home, 'price_sources = ["alpaca"]', keys=True)
    fake.fail(BARS, lambda body: body | {"bars": bars})
    assert fetch("SPY").status == "failed"
    assert not store.has("SPY")


def test_prices_that_are_all_null_are_a_failure(fake, fetch, store):
    fake.fail(YAHOO, lambda body: quote_of(body).update(close=[None] * len(quote_of(body)["low"])))
    assert fetch("SPY").failures == ("yahoo sent no prices.",)
    assert not store.has("SPY")


def test_volume_without_a_price_is_left_out_until_the_price_comes(fake, fetch, store):
    fake.fail(YAHOO, without_last_price)
    result = fetch("SPY")
    assert (result.status, result.last_day) == ("behind", date(2024, 3, 7))
    assert np.isfinite(store.read("SPY").columns["close"]).all()
    fake.mend()
    assert fetch("SPY").last_day == FRIDAY


@pytest.mark.parametrize("reply", [429, without_last_price])
def test_the_second_source_steps_in_on_the_record(fake, fetch, clock, home, store, reply):
    fake.configure(home, keys=True)
    fund = fake.fund("SPY")
    fetch("SPY")
    fund.split(TUESDAY, 2)
    fake.fail(YAHOO, reply)
    clock.sleep(WEEK)
    result = fetch("SPY")
    assert (result.source, result.fell_back, result.last_day) == ("alpaca", True, NEXT_FRIDAY)
    assert result.failures[0].startswith("yahoo")
    assert {query["feed"] for _, _, query in fake.calls(BARS)} == {"sip"}
    traded = as_traded(store, home)
    assert traded == pytest.approx(fund.close[: len(traded)])


def test_a_shorter_second_source_never_rewrites_old_history(fake, fetch, clock, home, store):
    fake.configure(home, keys=True)
    fetch("SPY")
    before = store.read("SPY").columns["close"]

    def later_start_and_a_spin_off(body):
        bars = body["bars"]["SPY"][50:]
        return body | {
            "bars": {"SPY": [bar | {"c": bar["c"] * 1.2} for bar in bars[:15]] + bars[15:]}
        }

    fake.fail(YAHOO, 429)
    fake.fail(BARS, later_start_and_a_spin_off)
    clock.sleep(WEEK)
    assert fetch("SPY").last_day == NEXT_FRIDAY
    assert np.array_equal(store.read("SPY").columns["close"][: len(before)], before)


def test_dates_shifted_off_the_calendar_are_refused(fake, fetch):
    def a_day_early(body):
        result = body["chart"]["result"][0]
        result["timestamp"] = [stamp - 86_400 for stamp in result["timestamp"]]

    fake.fail(YAHOO, a_day_early)
    assert "not trading days of XNYS" in fetch("SPY").failures[0]


def test_probing_names_the_source_that_fails_and_stores_nothing(fake, home, clock, store):
    fake.configure(home, keys=True)
    fake.fail(BARS, 403)
    problems = probe_sources(home, load_settings(home), clock)
    assert [name for name, problem in problems.items() if problem] == ["alpaca"]
    assert (len(problems), store.infos()) == (4, [])


def test_capital_gains_that_yahoo_also_lists_as_dividends_count_once():
    index = pd.DatetimeIndex(["2024-03-07", "2024-03-08"], tz="Asia/Taipei").as_unit("s")
    prices = dict.fromkeys(("Open", "High", "Low", "Close", "Adj Close", "Volume"), (10.0, 9.0))
    actions = {"Dividends": (0, 1.0), "Capital Gains": (0, 0.8), "Stock Splits": (0, 0)}
    bars = bars_of("0050", pd.DataFrame(prices | actions, index))
    assert (bars.last_day, bars.columns["dividend"].tolist()) == (FRIDAY, [0, 1.0])
    with pytest.raises(SourceError):
        bars_of("0050", pd.DataFrame(columns=list(prices)))


def test_symbols_are_spelled_as_yahoo_has_them():
    symbols = ["BRK.B", "0050", "^GSPC", "VOD.L"]
    assert list(map(yahoo_ticker, symbols)) == ["BRK-B", "0050.TW", "^GSPC", "VOD.L"]


def test_a_bar_sent_twice_and_one_left_out_shift_no_dates(source, fake, fetch, store, home):
    def resend(rows):
        def change(body):
            if source == "alpaca":
                lists = body["bars"].values()
            else:
                (result,) = body["chart"]["result"]
                adjusted = result["indicators"]["adjclose"][0]["adjclose"]
                lists = [result["timestamp"], adjusted, *quote_of(body).values()]
            for values in lists:
                values[:] = rows(values)

        return change

    changes = {"SPY": lambda v: v[:-5] + v[-6:], "XLE": lambda v: v[:-6] + v[-5:]}
    for symbol, rows in changes.items():
        fake.mend()
        fake.fail(PATHS[source], resend(rows))
        assert fetch(symbol).status == "updated"
    market = load_market(store, load_settings(home), Calendar(), list(changes))
    expected = np.stack([fake.fund(s).close[: len(market.close)] for s in changes], axis=1)
    expected[-6, 1] = np.nan
    assert market.close == pytest.approx(expected, nan_ok=True)
    assert market.price_age[-7:-4, 1].tolist() == [0, 1, 0]
