from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from config.errors import DataError
from market.calendar import Calendar
from training.study.folds import walk_forward

NYSE = Calendar()
DATA_STARTS = date(2000, 1, 3)


def test_fifteen_years_refitted_every_three_make_five_folds():
    days = NYSE.week_ends(date(2009, 12, 31), date(2024, 12, 27))
    folds = walk_forward(NYSE, DATA_STARTS, days, 3, 1)
    assert [fold.train_until.year for fold in folds] == [2009, 2012, 2015, 2018, 2021]
    assert (folds[0].train_until, folds[0].decision_days[0]) == (
        date(2009, 12, 18),
        date(2009, 12, 31),
    )


@given(
    first=st.dates(date(2001, 1, 1), date(2015, 1, 1)),
    n_days=st.integers(200, 3000),
    refit_years=st.floats(0.1, 6),
    gap_weeks=st.integers(0, 8),
    daily=st.booleans(),
)
def test_each_day_is_decided_once_and_after_the_gap(first, n_days, refit_years, gap_weeks, daily):
    last = first + timedelta(n_days)
    days = NYSE.trading_days(first, last).tolist() if daily else NYSE.week_ends(first, last)
    folds = walk_forward(NYSE, DATA_STARTS, days, refit_years, gap_weeks)
    assert [day for fold in folds for day in fold.decision_days] == days
    for fold in folds:
        between = NYSE.week_ends(fold.train_until, fold.decision_days[0] - timedelta(1))
        assert len(between) - 1 == gap_weeks


def test_a_test_period_needs_history_before_it_and_enough_weeks():
    days = NYSE.week_ends(DATA_STARTS, date(2002, 1, 1))
    with pytest.raises(DataError, match="nothing to train on"):
        walk_forward(NYSE, DATA_STARTS, days, 1, 1)
    with pytest.raises(DataError, match="only 10 weeks"):
        walk_forward(NYSE, DATA_STARTS, days[-10:], 1, 1)
