import shutil
import sqlite3
from contextlib import closing
from datetime import date

import numpy as np
import pytest

from tests.kit.lived import HALTED, LAST_CLOSE, LAST_DECISION, MISSED
from tests.kit.market import write_columns, write_prices


def show(ketfolio, book, day, *more):
    return ketfolio("decisions", "show", day, "--book", book, *more)


def revise(store, symbol, day, factor):
    data = store.read(symbol)
    close = data.columns["close"] * np.where(data.days == np.datetime64(day), factor, 1)
    write_columns(store, symbol, data.days, data.info.kind, **data.columns | {"close": close})


def test_it_says_why_a_book_did_not_trade(ketfolio):
    assert "It did not trade. Halted since" in show(ketfolio, "main", HALTED).out
    assert "No decision: the bot was not running." in show(ketfolio, "main", MISSED).out
    assert "There was nothing to trade" in show(ketfolio, "main", LAST_DECISION).out
    refused = show(ketfolio, "paper", "2024-10-04").out
    assert "1 order rejected" in refused and "Alpaca refused it" in refused


def test_it_names_the_stale_input_that_blocked_a_week(ketfolio, store):
    data = store.read("SPY")
    kept = data.days != np.datetime64(HALTED)
    write_columns(store, "SPY", data.days[kept], **{k: v[kept] for k, v in data.columns.items()})
    ketfolio("simulate", "trend", "--from", "2024-10-20", "--to", LAST_CLOSE, "--book", "gap")
    assert "No decision: SPY is stale" in show(ketfolio, "gap", HALTED).out
    assert "1 of 6 weeks was blocked" in ketfolio("report", "--book", "gap").out


def test_it_shows_the_risk_rule_and_the_fill(ketfolio):
    week = show(ketfolio, "main", "2024-10-02", "--json").json  # a Wednesday
    assert week["date"] == "2024-09-27"
    assert (week["policy_weights"], week["weights"]) == ({"SPY": 1}, {"SPY": 0.9})
    assert week["dated"] == {"SPY": "2024-09-27"}
    (order,) = week["orders"]
    text = show(ketfolio, "main", "2024-10-02").out
    assert "Risk rule applied: max_weight: SPY cut from 100.0% to 90.0%" in text
    assert f"{order['expected_price']:.2f}" in text and f"{order['fill_price']:.2f}" in text


def test_it_ranks_sectors_and_marks_those_chosen(ketfolio):
    week = show(ketfolio, "rotation", LAST_DECISION, "--json").json
    chosen = [
        line.split()[1]
        for line in show(ketfolio, "rotation", LAST_DECISION).out.splitlines()
        if " chosen " in line
    ]
    assert chosen == sorted(week["scores"], key=week["scores"].get, reverse=True)[:2]
    assert set(chosen) == set(week["weights"])


def test_every_decision_replays(ketfolio):
    replays = ketfolio("decisions", "replay", "--all", "--json").json
    made = [one for one in replays if one["date"] != str(MISSED) or one["book"] in "past rotation"]
    assert len(made) == len(replays) - 2 > 100
    assert {(one["result"], one["data"]) for one in made} == {("confirmed", "unchanged")}


def test_a_replay_stands_after_a_revision_and_tells_of_it(ketfolio, store):
    revise(store, "SPY", LAST_DECISION, 1.3)
    (replay,) = ketfolio("decisions", "replay", "--book", "past", "--json").json
    assert (replay["result"], replay["weights"], replay["data"]) == ("confirmed", {}, "revised")
    then, now = replay["revised"]["above_200_day_mean"]
    assert then < 0 < now
    assert "It would choose SPY 100% on today's data" in replay["data_remark"]
    told = ketfolio("decisions", "replay", "--book", "past", "--all").out
    assert told.endswith("Inputs were revised since for 1.\n")


def test_a_replay_needs_no_data(ketfolio, home):
    shutil.rmtree(home.data)
    (replay,) = ketfolio("decisions", "replay", "--book", "rotation", "--json").json
    assert (replay["result"], replay["data"]) == ("confirmed", "unknown")


@pytest.mark.parametrize("column", ["weights", "policy_weights"])
def test_a_changed_ledger_fails_its_replay(ketfolio, home, column):
    with closing(sqlite3.connect(home.ledger_file)) as db, db:
        db.execute(f"UPDATE decisions SET {column} = ? WHERE policy = 'trend'", ['{"SPY": 0.5}'])
    ran = ketfolio("decisions", "replay", "--book", "past")
    assert ran.code == 1 and "differs" in ran.out


def test_a_trained_policy_is_explained_by_its_planted_signal(ketfolio, home, store):
    days = store.read("SPY").days
    rising = np.arange(len(days)) // 40 % 2 == 0
    noise = np.random.default_rng(0).normal(0, 0.004, len(days))
    write_prices(
        store, "SPY", date(2022, 1, 3), LAST_CLOSE, returns=np.where(rising, 0.004, -0.004) + noise
    )
    write_columns(
        store, "VIXCLS", days, "series", close=np.where(rising, 14, 28) + 100 * noise[::-1]
    )
    settings = {
        "market.features": "volatility_20_days,log_VIXCLS,DGS10_minus_DGS2",
        "network.members": 1,
        "forecast": "false",
        "prior.shrinkage": 0,
        "prior.imitation_steps": 0,
        "a3c.episodes": 600,
    }
    sets = [part for key, value in settings.items() for part in ("--set", f"{key}={value}")]
    assert not ketfolio("train", "index", "--name", "p", "--until", "2024-06-28", *sets).code
    ketfolio("simulate", "p", "--from", "2024-05-01", "--to", LAST_CLOSE, "--book", "b")

    for day, weights in (("2024-08-09", {"SPY": 1}), ("2024-10-04", {})):
        week = show(ketfolio, "b", day, "--json").json
        (first, pull), *_ = week["attribution"].items()
        assert week["policy_weights"] == weights
        assert (week["inputs"]["log_VIXCLS"] < np.log(20)) == bool(weights)
        assert first == "log_VIXCLS" and pull > 0.1
        assert sum(week["probabilities"].values()) == pytest.approx(1)
    assert not ketfolio("decisions", "replay", "--book", "b", "--all").code

    report = ketfolio("report", "--book", "b")
    assert "since its training ended" in report.out
    assert "Training, 2024-05-03 to 2024-06-28" in report.out
    card = ketfolio("policies", "show", "p", "--report").out
    assert all(part in card for part in ("to 2024-06-28", "Validation", "RY(", "episodes=600"))
    assert "Traded by" in (home.reports / "policy-p.html").read_text()

    (home.policies / "p" / "card.json").write_text("{")
    assert ketfolio("policies", "list", "--json").json[0]["kind"] == "damaged"
    assert ketfolio("decisions", "replay", "--book", "b").code == 1
    assert "Failed. The policy p is damaged" in show(ketfolio, "b", LAST_DECISION).out
