import io
import shutil
from datetime import date

import numpy as np
import pytest

from market.calendar import Calendar
from tests.kit.market import FIRST, write_market, write_prices

LAST = date(2016, 12, 30)
SMALL = ("--quick", "--set", "network.members=1", "--set", "forecast=false")


@pytest.fixture(autouse=True)
def book(ketfolio, store, monkeypatch):
    """A market of long swings, in which following the trend beats holding."""
    write_market(store, last=LAST)
    days = Calendar().trading_days(FIRST, LAST)
    drift = np.where(np.arange(len(days)) // 400 % 2, -0.002, 0.002)
    noise = np.random.default_rng(0).normal(0, 0.003, len(days))
    write_prices(store, "SPY", last=LAST, returns=drift + noise)
    added = ketfolio("books", "add", "main", "--policy", "buy-and-hold", "--cash", 1000)
    assert added.code == 0, added.err
    monkeypatch.setattr("sys.stdin", io.StringIO(""))


def policy_of_main(ketfolio):
    return ketfolio("books", "list", "--json").json[0]["policy"]


def test_a_better_policy_is_promoted_unasked_and_rollback_undoes_it(ketfolio):
    ran = ketfolio("policies", "promote", "trend", "--book", "main")
    assert ran.code == 0, ran.err
    assert "buy-and-hold (current)" in ran.out
    assert policy_of_main(ketfolio) == "trend"
    assert ketfolio("policies", "rollback", "--book", "main", "--json").json["policy"] == (
        "buy-and-hold"
    )
    assert "no promotion to undo" in ketfolio("policies", "rollback", "--book", "main").err


def test_a_worse_policy_needs_a_yes(ketfolio, monkeypatch):
    ketfolio("policies", "promote", "trend", "--book", "main")
    back = ("policies", "promote", "buy-and-hold", "--book", "main")
    for answer, code, policy in (("", 1, "trend"), ("n\n", 1, "trend"), ("y\n", 0, "buy-and-hold")):
        monkeypatch.setattr("sys.stdin", io.StringIO(answer))
        ran = ketfolio(*back)
        assert "worse than trend (current)" in ran.err
        assert (ran.code, policy_of_main(ketfolio)) == (code, policy)


def test_an_untested_policy_is_shown_with_the_study_of_its_settings(ketfolio):
    ketfolio("train", "index", *SMALL, "--name", "new")
    ketfolio("study", "index", *SMALL, "--seeds", 1, "--jobs", 1, "--name", "evidence")
    ran = ketfolio("policies", "promote", "new", "--book", "main")
    assert "new is untested" in ran.err
    assert "In the study evidence" in ran.out
    assert policy_of_main(ketfolio) == "buy-and-hold"
    forced = ketfolio("policies", "promote", "new", "--book", "main", "--yes", "--json").json
    assert (forced["policy"], forced["record"], len(forced["concerns"])) == ("new", None, 1)


def test_a_degenerate_policy_is_questioned_on_unseen_weeks_alone(ketfolio, store):
    n_days = len(Calendar().trading_days(FIRST, LAST))
    write_prices(
        store, "SPY", last=LAST, returns=np.random.default_rng(0).normal(3, 1, n_days) / 1e3
    )
    ketfolio("train", "index", *SMALL, "--name", "bull", "--until", "2014-12-31")
    result = ketfolio("policies", "promote", "bull", "--book", "main", "--yes", "--json").json
    assert "bull is degenerate: buy-and-hold in disguise." in result["concerns"]
    assert result["record"]["from"] == "2015-01-02"


def test_a_damaged_policy_can_be_replaced(ketfolio, home):
    ketfolio("train", "index", *SMALL, "--name", "old", "--until", "2014-12-31")
    ketfolio("policies", "promote", "old", "--book", "main", "--yes")
    shutil.rmtree(home.policies / "old")
    ran = ketfolio("policies", "promote", "trend", "--book", "main")
    assert "The current policy, old, is left out" in ran.out
    assert policy_of_main(ketfolio) == "trend"
