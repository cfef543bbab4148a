"""What an import does to the store."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date

import numpy as np
import pandas as pd
import pytest

from config.errors import DataError
from config.settings import Settings
from market.calendar import Calendar
from market.loading import load_market
from market.publication import timing_of

DAYS = pd.DatetimeIndex(Calendar().trading_days(date(2024, 1, 2), date(2024, 6, 28)), name="Date")


def walk(seed=0):
    steps = np.random.default_rng(seed).normal(0, 0.01, len(DAYS))
    return pd.Series(100 * np.exp(np.cumsum(steps)), DAYS).round(4)


def table(rows=slice(None), **columns):
    return pd.DataFrame(columns)[rows].to_csv()


def since(row, factor):
    return np.where(np.arange(len(DAYS)) >= row, factor, 1.0)


def returns(store):
    level = load_market(store, Settings(), Calendar(), ["ABC"]).level[:, 0]
    return level[1:] / level[:-1]


def true_returns():
    return pytest.approx((walk() / walk().shift()).to_numpy()[1:], abs=3e-4)


def test_importing_twice_changes_nothing(take, store, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/ABC.csv").write_text(table(Close=walk(), Adj_Close=walk() * 0.97))
    (tmp_path / "in/one.csv").write_text(table(Food=walk(1), Steel=walk(2)))
    (tmp_path / "in/two.csv").write_text(table(Food=walk(3), Ships=walk(4)))
    (tmp_path / "in/picks.txt").write_text("ABC\nsteel\n")
    (tmp_path / "in/notes.txt").write_text("Downloaded on a Monday.\n")
    take(tmp_path / "in")
    written = store.revision()
    assert {one.status for one in take(tmp_path / "in").symbols} == {"unchanged"}
    assert store.revision() == written
    assert store.expand(["@picks"]) == ("ABC", "Steel")


def test_one_refused_file_keeps_the_whole_folder_out(take, store, tmp_path):
    take(table(slice(50), Close=walk()))
    before = store.revision()
    (tmp_path / "ABC.csv").write_text(table(Close=walk()))
    (tmp_path / "XYZ.csv").write_text("Date,Close\n01/02/2024,5\n")
    with pytest.raises(DataError):
        take(tmp_path)
    assert store.revision() == before


@pytest.mark.parametrize("rows", [slice(None), slice(100, None)])
def test_a_name_in_two_tables_stays_two_symbols(take, store, closes, rows):
    take(table(slice(60), Food=walk(1), Steel=walk(2)), "taiwan.csv")
    first = closes("Food")
    report = take(table(rows, FOOD=walk(3), Ships=walk(4)), "french.csv")
    assert closes("Food") == first
    assert store.expand(["@french"]) == ("french:FOOD", "Ships")
    assert "Another FOOD is stored" in report.symbols[0].notes[0]


def test_a_group_is_its_latest_table(take, store):
    take(table(A=walk(1), B=walk(2)), "funds.csv")
    assert take(table(A=walk(1), C=walk(3)), "funds.csv").notes == ["B is no longer in @funds."]
    assert store.expand(["@funds"]) == ("A", "C")


def test_other_prices_under_a_stored_name_need_replace(take, closes):
    take(table(Close=walk()))
    with pytest.raises(DataError, match=r"does not match.*--replace"):
        take(table(Close=walk(1)))
    take(table(slice(5), Close=walk(1)), replace=True)
    assert list(closes().values()) == walk(1)[:5].tolist()


def test_a_similar_fund_does_not_pass_for_the_stored_one(take):
    take(table(Close=walk()))
    drift = np.exp(0.03 * np.sin(np.arange(len(DAYS)) / 10))
    with pytest.raises(DataError, match="does not match"):
        take(table(Close=walk() * drift))


def test_a_corrected_price_is_taken_and_reported(take, closes):
    take(table(Close=walk()))
    corrected = walk().mask(DAYS == "2024-03-01", 99.0)
    assert "revised: 1, the first on 2024-03-01" in take(table(Close=corrected)).symbols[0].notes[0]
    assert closes()["2024-03-01"] == 99


def test_one_shared_date_that_differs_does_not_rescale_a_history(take):
    take(table(slice(50), Close=walk()))
    with pytest.raises(DataError, match="differs on 1 of the 1 dates"):
        take(table(slice(49, None), Close=walk() * 1.02))


def test_two_files_of_one_import_may_not_disagree(take, tmp_path):
    (tmp_path / "a.csv").write_text(table(Close=walk()))
    (tmp_path / "b.csv").write_text(table(Close=walk().mask(DAYS == "2024-03-01", 99.0)))
    with pytest.raises(DataError, match=r"a.csv and .*b.csv.*2024-03-01.*--duplicates"):
        take(tmp_path, symbol="ABC")


@pytest.mark.parametrize("newest_first", [False, True])
@pytest.mark.parametrize("rescale", ["split", "dividend in adj close", "dividend in close"])
def test_a_later_download_joins_without_a_false_jump(take, store, newest_first, rescale):
    close, early, late = walk(), slice(60), slice(40, None)
    texts = {
        "split": [table(early, Close=close), table(late, Close=close / 2)],
        "dividend in adj close": [
            table(early, Close=close, Adj_Close=close),
            table(late, Close=close * since(80, 0.98), Adj_Close=close * 0.98),
        ],
        "dividend in close": [table(early, Adj_Close=close), table(late, Adj_Close=close * 0.98)],
    }[rescale]
    for text in reversed(texts) if newest_first else texts:
        take(text)
    assert returns(store) == true_returns()


def test_different_adjustments_are_not_spliced(take):
    take(table(slice(100), Close=walk() * since(50, 0.98), Adj_Close=walk() * 0.98))
    with pytest.raises(DataError, match="adjusted differently"):
        take(table(slice(20, None), Adj_Close=walk() * 0.98))


def test_months_join_end_to_end_unless_the_seam_jumps(take, store):
    take(table(slice(21), Close=walk()))
    with pytest.raises(DataError, match="would jump"):
        take(table(slice(21, None), Close=walk() / 2))
    take(table(slice(21, None), Close=walk()))
    assert returns(store) == true_returns()


@pytest.mark.parametrize("ratio", [2, 1.5, 0.125])
@pytest.mark.parametrize("evidence", ["split_coefficient", "adjusted_close"])
def test_raw_prices_are_adjusted_for_splits_that_the_file_shows(take, store, ratio, evidence):
    listed = np.where(np.arange(len(DAYS)) == 70, ratio, 1.0)
    column = listed if evidence == "split_coefficient" else walk() / ratio
    take(table(close=walk() / since(70, ratio), **{evidence: column}))
    assert returns(store) == true_returns()
    assert store.read("ABC").columns["split"] == pytest.approx(listed)


@pytest.mark.parametrize("factor", [0.5, 1 / 3, 0.05, 10])
def test_an_unadjusted_split_is_caught(take, factor):
    prices = walk() * since(70, factor)
    with pytest.raises(DataError, match=r"row 72.*unadjusted split"):
        take(
            table(
                Open=prices, High=prices, Low=prices, Close=prices, Volume=1e6 / since(70, factor)
            )
        )


@pytest.mark.parametrize(("factor", "surge"), [(0.65, 1), (1.35, 1), (0.5, 20)])
def test_a_real_crash_or_leap_passes(take, store, factor, surge):
    volume = np.where(np.arange(len(DAYS)) == 70, surge, 1.0) * 1e6
    take(table(Close=walk() * since(70, factor), Volume=volume))
    assert returns(store)[69] == pytest.approx(factor, rel=0.03)


def test_todays_unfinished_bar_is_left_out(take, closes):
    take("Date,Close\n2025-05-30,5.5\n2025-06-02,5.25\n")
    assert closes() == {"2025-05-30": 5.5}


def test_a_mistyped_year_cannot_keep_a_series_fresh(take, closes):
    (one,) = take("DATE,DGS10\n2024-01-12,4.1\n2042-01-16,4.2\n").symbols
    assert closes("DGS10") == {"2024-01-12": 4.1}
    assert "2042-01-16" in one.notes[0]


def test_a_close_outside_its_days_range_is_pointed_out(take):
    (one,) = take("Date,High,Low,Close\n2024-01-11,101,99,100\n2024-01-12,101,99,110\n").symbols
    assert one.notes == ["Closes outside their day's low and high: 1, the first in row 3."]


def test_dates_are_matched_to_an_exchange(take):
    days = Calendar("XTAI").trading_days(date(2023, 1, 1), date(2023, 12, 31))
    (one,) = take("Date,Close\n" + "".join(f"{day},5.5\n" for day in days)).symbols
    assert (one.calendar, one.notes) == ("XTAI", [])
    (other,) = take(
        table(Close=walk().drop(DAYS[7])) + "2024-03-29,99\n", "B.csv", jumps="real"
    ).symbols
    assert other.notes == ["Against XNYS, trading days missing: 1; rows on days off: 1."]


def test_a_series_of_your_own_is_usable_once_its_lag_is_declared(take, store):
    take(table(value=walk()), "MOOD.csv")
    with pytest.raises(DataError, match="no publication lag"):
        timing_of(store.read("MOOD"), Settings().data)
    take(table(value=walk()), "MOOD.csv", lag_days=3)
    assert timing_of(store.read("MOOD"), Settings().data).lag_days == 3


@pytest.mark.parametrize("name", ["../up", "..", "/etc/x", "a\\b", "x" * 300, "a\x1b[2J", ""])
def test_no_name_leads_outside_the_home(take, tmp_path, name):
    with pytest.raises(DataError, match="cannot be a symbol"):
        take(table(Close=walk()), symbol=name)
    assert [path.name for path in tmp_path.rglob("*")] == ["ABC.csv"]


def test_a_slash_in_a_files_own_names_becomes_a_dash(take, store):
    take(table(**{"BRK/B": walk(), "a/../../b": walk(1)}))
    assert store.expand(["@ABC"]) == ("a-..-..-b", "BRK-B")


def test_imports_at_the_same_time_lose_no_rows(take, store):
    def part(n):
        return take(table(slice(n * 15, n * 15 + 20), Close=walk()), f"{n}.csv", symbol="ABC")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(part, range(8)))
    assert returns(store) == true_returns()
