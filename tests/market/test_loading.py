from dataclasses import fields
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from config.errors import DataError
from config.settings import Settings
from market.calendar import Calendar
from market.loading import load_market
from market.rolling import rolling_mean, rolling_std
from tests.kit.market import scramble_after, write_columns, write_market

DAYS = Calendar().trading_days(date(2024, 9, 3), date(2024, 12, 31))


def load(store, series=(), symbols=("A",), **options):
    return load_market(store, Settings(), Calendar(), symbols, series, **options)


def known_on(market, name, day):
    return market.series[name].dated[market.row(day)].item()


@pytest.fixture
def flat(store):
    write_columns(store, "A", DAYS, close=np.full(len(DAYS), 50.0))
    return store


def test_yields_are_known_two_federal_business_days_later(flat):
    dated = [day for day in DAYS.tolist() if day != date(2024, 10, 14)]  # Columbus Day
    write_columns(flat, "DGS10", dated, kind="series", close=np.ones(len(dated)))
    market = load(flat, ["DGS10"])
    assert known_on(market, "DGS10", date(2024, 10, 11)) == date(2024, 10, 9)
    assert known_on(market, "DGS10", date(2024, 10, 15)) == date(2024, 10, 10)
    unlagged = load(flat, ["DGS10"], lagged=False)
    assert known_on(unlagged, "DGS10", date(2024, 10, 11)) == date(2024, 10, 11)


def test_a_monthly_mean_is_known_only_after_its_month(flat):
    write_columns(flat, "FEDFUNDS", ["2024-08-01", "2024-09-01"], kind="series", close=[5.3, 5.1])
    market = load(flat, ["FEDFUNDS"])
    values = market.series["FEDFUNDS"].values
    assert values[market.row(date(2024, 10, 1))] == 5.3
    assert values[market.row(date(2024, 10, 2))] == 5.1
    assert np.isnan(values[market.row(date(2024, 12, 2))])


@pytest.mark.parametrize(
    ("name", "every", "newest"),
    [
        ("FEDFUNDS", "MS", date(2024, 10, 1)),
        ("DGS10", "MS", date(2024, 10, 1)),
        ("UNRATE", "MS", date(2024, 10, 1)),
        ("GDP", "QS", date(2024, 7, 1)),
    ],
)
def test_a_lag_runs_from_the_end_of_what_a_row_covers(flat, name, every, newest):
    dated = pd.date_range("2023-01-01", "2024-12-01", freq=every).to_numpy("datetime64[D]")
    write_columns(flat, name, dated, kind="series", close=np.ones(len(dated)))
    settings = Settings.model_validate({"data": {"series": {name: {"lag_days": 3}}}})
    market = load_market(flat, settings, Calendar(), ["A"], [name])
    assert known_on(market, name, date(2024, 11, 29)) == newest
    assert not np.isnan(market.series[name].values).any()


def test_a_series_without_a_lag_is_refused(flat):
    write_columns(flat, "MINE", DAYS, kind="series", close=np.ones(len(DAYS)))
    with pytest.raises(DataError, match="lag"):
        load(flat, ["MINE"])


def test_a_missing_day_has_no_price_but_keeps_its_look_back(store):
    days = np.delete(DAYS, [5, *range(20, 30)])
    write_columns(store, "A", days, close=np.arange(len(days)) + 10.0)
    market = load(store)
    assert np.isnan(market.close[5, 0]) and np.isnan(market.open[5, 0])
    assert market.level[5, 0] == market.level[4, 0]
    assert np.isnan(market.level[29, 0])
    assert market.last_close[29, 0] == market.close[19, 0]


def test_dividends_are_recovered_from_adjusted_closes(store):
    write_columns(store, "A", DAYS[:3], close=[100, 98, 98], adj_close=[98, 98, 98])
    market = load(store)
    assert market.dividend[:, 0] == pytest.approx([0, 2, 0])
    assert market.level[:, 0] == pytest.approx([100, 100, 100])


def test_the_split_factor_gives_prices_as_traded(store):
    write_columns(store, "A", DAYS[:4], close=[50, 50, 50, 50], split=[1, 1, 2, 1])
    market = load(store)
    assert (market.close * market.split_factor)[:, 0].tolist() == [100, 100, 50, 50]


def test_the_future_changes_nothing_earlier(store):
    write_market(store, ["A"], date(2020, 1, 2), date(2021, 12, 31))
    cut_off = date(2021, 3, 12)
    before = load(store, ["VIXCLS", "FEDFUNDS"]).until(cut_off)
    scramble_after(store, cut_off)
    after = load(store, ["VIXCLS", "FEDFUNDS"]).until(cut_off)
    for field in fields(before):
        if isinstance(array := getattr(before, field.name), np.ndarray):
            np.testing.assert_array_equal(array, getattr(after, field.name))
    for name, known in before.series.items():
        np.testing.assert_array_equal(known.values, after.series[name].values)


@given(st.lists(st.floats(-0.2, 0.2) | st.just(np.nan), min_size=1, max_size=40), st.integers(2, 9))
def test_look_backs_agree_with_pandas(values, days):
    rolling = pd.Series(values).rolling(days)
    np.testing.assert_allclose(rolling_mean(np.array(values), days), rolling.mean(), atol=1e-12)
    np.testing.assert_allclose(rolling_std(np.array(values), days), rolling.std(), atol=1e-7)


def test_a_universe_takes_the_stored_spelling_and_holds_nothing_twice(store):
    write_columns(store, "XLB", DAYS[:1], close=[1])
    assert store.expand(["xlb", "XLB", "later"]) == ("XLB", "later")
