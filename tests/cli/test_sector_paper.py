from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from market.calendar import Calendar
from tests.kit.rotation import BACKBONES

SECTORS = [f"Sector {letter}" for letter in "ABCDEFGHIJKL"]
TINY = [f"--set={one}" for one in ("backbone.width=8", "backbone.layers=1", "history_weeks=26")]


def made_up(last):
    """Days, prices and sizes. The first sector is always the largest, and the last two smallest."""
    days = Calendar("XTAI").trading_days(date(2019, 1, 2), last)
    rng = np.random.default_rng(0)
    prices = 100 * np.exp(rng.normal(0, 0.01, (len(days), 12)).cumsum(axis=0))
    return days, prices, 1e9 * rng.uniform(0.9, 1.1, prices.shape) / 2 ** np.arange(12)


def import_sectors(ketfolio, tmp_path, last=date(2020, 9, 30)):
    days, prices, sizes = made_up(last)
    index = pd.MultiIndex.from_product([days, SECTORS], names=["date", "symbol"])
    columns = {"close": prices, "traded_value": sizes, "market_cap": 100 * sizes[:, ::-1]}
    table = pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index)
    table.to_csv(tmp_path / "sectors.csv")
    assert ketfolio("data", "import", tmp_path / "sectors.csv").code == 0


def test_shares_alone_give_a_reward_beside_the_constant_choice_but_no_returns(ketfolio, tmp_path):
    days, _, sizes = made_up(date(2019, 12, 31))
    shares = pd.DataFrame(sizes / sizes.sum(axis=1, keepdims=True), days, SECTORS)
    shares.to_csv(tmp_path / "shares.csv", index_label="date")
    assert ketfolio("data", "import", tmp_path / "shares.csv").code == 0
    on_shares = ["--quick", "--set=universe=@shares", *TINY]

    trained = ketfolio("train", "paper-ppo", "--name=p", "--json", *on_shares).json
    n_days = trained["steps"] / 2
    assert trained["baseline_rewards"] == pytest.approx(
        {
            "constant choice": n_days,
            "perfect foresight": n_days,
            "random choice": n_days * (10 - 3 * 0.1) / 13,
        }
    )
    assert trained["final_reward"] < n_days
    said = ketfolio("train", "paper-ppo", *on_shares).out
    assert "no prices" in said and "ketfolio backtest" not in said
    assert "no prices" in ketfolio("backtest", "p", "--from=2019-10-01", "--to=2019-12-31").err
    assert "no prices" in ketfolio("reproduce", "sectors", *on_shares).err
    assert "no prices" in ketfolio("train", "sectors", *on_shares, "--set=market.features=[]").err


def test_the_reproduction_tests_every_backbone_and_keeps_what_it_trained(ketfolio, tmp_path):
    import_sectors(ketfolio, tmp_path)
    command = ["reproduce", "sectors", "--quick", "--jobs=1", *TINY]
    found = ketfolio(*command, "--json").json
    assert list(found["results"]) == [*BACKBONES, "equal-weight", "constant"]
    assert found["trained"][1] < found["tested"][0] == "2020-01-02"
    assert found["constant_basket"] and set(found["constant_basket"]) == set(SECTORS[:10])
    for row in found["results"].values():
        assert row["after_costs"]["total_return"] < row["without_costs"]["total_return"]
    assert "not comparable" in Path(found["report"]).read_text(encoding="utf-8")
    assert found["notes"][-1].startswith("Changed from the paper: backbone.width=8, ")

    (name,) = found["policies"]["qasa"]
    alone = ketfolio("backtest", name, "--from=2020-01-01", "--to=2020-09-30", "--json").json
    assert alone["sharpe"] == pytest.approx(found["results"]["qasa"]["after_costs"]["sharpe"])
    assert all(list(day["weights"].values()) == [0.1] * 10 for day in alone["weeks"])

    again = ketfolio(*command)
    assert "Training" not in again.err
    assert found["findings"][0] in again.out


def test_data_that_ends_with_training_is_refused_before_any_work(ketfolio, tmp_path, home):
    import_sectors(ketfolio, tmp_path, last=date(2020, 2, 3))
    assert "weeks to test on" in ketfolio("reproduce", "sectors", "--quick").err
    assert not home.policies.exists()


def test_choosing_one_backbone_is_refused_and_not_ignored(ketfolio):
    assert "every backbone" in ketfolio("reproduce", "sectors", "--set=backbone=lstm").err


def test_a_size_that_one_backbone_cannot_take_is_refused_before_any_work(ketfolio, tmp_path, home):
    import_sectors(ketfolio, tmp_path)
    ran = ketfolio("reproduce", "sectors", "--quick", "--jobs=1", "--set=circuit.qubits=3", *TINY)
    assert "even number" in ran.err
    assert not home.policies.exists()
