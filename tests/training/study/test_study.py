import json
import os
import shutil
import signal
import subprocess
import sys
import time
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from market.calendar import Calendar
from tests.kit.market import FIRST, funds, scramble_after, write_market, write_prices

LAST = date(2016, 12, 30)
SMALL = ("--quick", "--set", "network.members=1", "--set", "forecast=false")
STUDY = ("study", "index", "--from", "2015-01-01", "--refit-years", 1, *SMALL, "--json")


@pytest.fixture(autouse=True)
def market(store):
    write_market(store, last=LAST)


def numbers(result):
    return {key: result[key] for key in ("variants", "baselines", "contrasts", "n_trials")}


def kept_fits(home):
    return sorted((home.studies / "_fits").glob("*.json"))


def test_controls_give_a_verdict_a_page_and_each_runs_returns(ketfolio, home):
    ran = ketfolio(*STUDY, "--seeds", 3, "--controls", "--jobs", 1, "--name", "mine")
    result = ran.json
    assert "Estimated time left" in ran.err
    assert [contrast["circuit"] for contrast in result["contrasts"]] == ["index"] * 3
    assert result["verdicts"][0].startswith("Quantum verdict")
    assert result["n_trials"] == 4
    assert len(kept_fits(home)) == 4 * 3 * 2
    assert "Training reward against test return" in Path(result["report"]).read_text()
    returns = pd.read_csv(home.studies / "mine" / "weekly_returns.csv")
    held = returns.loc[returns["variant"] == "buy-and-hold", "excess_return"]
    alone = ketfolio("backtest", "buy-and-hold", "--from", "2015-01-01", "--to", LAST, "--json")
    assert held.mean() / held.std() * 52**0.5 == pytest.approx(alone.json["sharpe"])


def test_a_fold_decides_as_train_and_backtest_would(ketfolio, home):
    result = ketfolio(*STUDY, "--set", "forecast=true", "--seeds", 1, "--jobs", 1).json
    until = result["design"]["Trained until"][:10]
    ketfolio("train", "index", *SMALL, "--set", "forecast=true", "--until", until, "--name", "p")
    weeks = ketfolio("backtest", "p", "--from", "2015-01-01", "--to", "2015-12-31", "--json").json
    fits = [json.loads(path.read_text())["targets"] for path in kept_fits(home)]
    first = min(fits, key=min)
    assert all(first[week["date"]] == week["weights"] for week in weeks["weeks"])
    assert not any(week["trained_on"] for week in weeks["weeks"])


def test_a_planted_signal_beats_the_baseline(ketfolio, store):
    days = Calendar().trading_days(FIRST, LAST)
    rng = np.random.default_rng(0)
    drift = np.where(np.arange(len(days)) // 90 % 2, 0.004, -0.004)
    write_prices(store, "SPY", last=LAST, returns=drift + rng.normal(0, 0.005, len(days)))
    only = ("--set", "market.features=return_21_days", "--set", "a3c.episodes=400")
    result = ketfolio(*STUDY, *only, "--seeds", 2, "--jobs", 1).json
    assert result["variants"][0]["against_baseline"]["low"] > 0
    assert "index beat buy-and-hold" in result["result"]
    assert result["flags"] == []


@pytest.mark.parametrize("more", [(), ("--vary", "circuit.depth=1,2")])
def test_any_preset_name_gives_a_folder_inside_the_home(ketfolio, home, more):
    result = ketfolio(*STUDY, "--seeds", 1, "--jobs", 1, "--set", "name=../../my idea", *more).json
    assert Path(result["report"]).resolve().parent.parent == home.studies
    assert result["name"].startswith("my-idea-")


def test_a_repeat_is_no_new_trial_but_another_look_is(ketfolio):
    first = ketfolio(*STUDY, "--seeds", 1, "--jobs", 1).json
    again = ketfolio(*STUDY, "--seeds", 1, "--jobs", 1, "--fresh")
    assert "Fits to run: 2" in again.err
    assert again.json == first
    varied = ketfolio(*STUDY, "--seeds", 1, "--jobs", 1, "--vary", "circuit.depth=1,3").json
    assert [one["name"] for one in varied["variants"]] == ["circuit.depth=1", "circuit.depth=3"]
    assert varied["n_trials"] == 3


def test_a_killed_study_resumes_to_the_same_numbers(ketfolio, home):
    args = [*map(str, STUDY), "--seeds", "4"]
    command = [sys.executable, "-m", "cli", "--home", str(home.root), *args, "--jobs", "2"]
    with subprocess.Popen(command, start_new_session=True, stderr=subprocess.DEVNULL) as running:
        while not kept_fits(home) and running.poll() is None:
            time.sleep(0.005)
        os.killpg(running.pid, signal.SIGKILL)
    n_kept = len(kept_fits(home))
    resumed = ketfolio(*args, "--jobs", 1)
    assert n_kept > 0
    assert f"Kept from before: {n_kept}." in resumed.err
    assert resumed.json == ketfolio(*args, "--jobs", 1, "--fresh").json


def test_a_dask_cluster_gives_the_same_numbers_without_the_home_folder(ketfolio, home, tmp_path):
    from distributed import Client, LocalCluster

    args = (*STUDY, "--set", "forecast=true", "--seeds", 2)
    local = ketfolio(*args, "--jobs", 1).json
    shutil.rmtree(home.studies)

    def forbid(folder):
        def hook(event, args):
            if event in ("open", "os.scandir") and str(args[0]).startswith(folder):
                raise PermissionError(f"a worker reached for {args[0]}")

        sys.addaudithook(hook)

    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address=None,
            local_directory=tmp_path / "dask",
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        client.run(forbid, str(home.root))
        remote = ketfolio(*args, "--cluster", cluster.scheduler_address)
        n_tasks = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert numbers(remote.json) == numbers(local)
    assert len(n_tasks) == 2
    assert sum(n_tasks.values()) >= 2 + 4


def test_rotation_is_set_beside_its_own_baselines(ketfolio, store):
    write_market(store, funds(6), last=LAST)
    universe = ("--set", f"universe={','.join(funds(6))}", "--set", "top=2")
    args = ("study", "sectors", "--from", "2016-01-01", "--quick", "--set", "forecast=false")
    result = ketfolio(*args, *universe, "--seeds", 1, "--jobs", 1, "--json").json
    assert {one["name"] for one in result["baselines"]} >= {"equal-weight", "momentum"}
    assert result["variants"][0]["exposure"] > 0.95


def test_tuning_logs_each_trial_and_never_sees_past_its_date(ketfolio, home, store):
    search = ("--search", "a3c.learning_rate=0.001:0.05:log", "--search", "circuit.depth=1,2")
    args = ("tune", "index", "--until", "2014-12-31", "--validation-years", 1, *SMALL, *search)
    args += ("--trials", 3, "--seeds", 1, "--jobs", 1, "--json")
    result = ketfolio(*args).json
    assert result["best"]["sharpe"] == max(trial["sharpe"] for trial in result["trials"])
    assert len(list((home.studies / "_trials").iterdir())) == 3
    shutil.rmtree(home.studies)
    scramble_after(store, date(2014, 12, 31))
    assert ketfolio(*args).json == result


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        (("study", "index", "--vary", "circuit.depth=2"), "two or more"),
        (("study", "index", "--vary", "circuit.dept=1,2"), "Did you mean depth"),
        (("study", "index", "--controls", "--set", "network=classical"), "No variant has"),
        (("study", "index", "--name", "../out"), "cannot name a study"),
        (("study", "index", "--from", "2016-11-01"), "26 weeks or more"),
        (("study", "index", "--vary", "looks_ahead=true,false"), "cannot share baselines"),
        (("tune", "index", "--search", "a3c.learning_rate=0.1:0.01"), "not a range"),
        (("tune", "index", "--search", "a3c.learning_rate=0.1:5"), "learning_rate is wrong"),
    ],
)
def test_a_bad_plan_is_refused_before_any_fit(ketfolio, home, args, complaint):
    ran = ketfolio(*args)
    assert ran.code == 1
    assert complaint in ran.err
    assert not home.studies.exists()
