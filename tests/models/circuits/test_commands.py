import shutil
from datetime import date
from pathlib import Path

import pytest

from cli.main import main
from config.home import Home
from market.store import Store
from models.circuits.trained import Change
from tests.kit.market import funds, write_market

DATES = ("--from", "2024-01-01", "--to", "2024-01-19")  # 13 trading days


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """The sector paper's policy, whose picks come from the circuit alone, and its control."""
    home = Home(tmp_path_factory.mktemp("trained"))
    write_market(Store(home.data), ("SPY", *funds(6)), first=date(2019, 1, 2))
    small = ["calendar=XNYS", f"universe={','.join(funds(6))}", "top=2"]
    options = [word for setting in small for word in ("--set", setting)]
    for name, kind in [("quantum", "quantum"), ("plain", "classical")]:
        with pytest.raises(SystemExit, match="0"):
            command = ["train", "paper-ppo", "--quick", "--until", "2023-12-31", "--name", name]
            main(["--home", str(home.root), *command, *options, "--set", f"circuit={kind}"])
    return home


@pytest.fixture(autouse=True)
def copied(trained, home):
    shutil.copytree(trained.root, home.root)


def test_the_drawing_and_the_export_hold_the_same_trained_angles(ketfolio, tmp_path):
    ((name, drawing),) = ketfolio("circuits", "draw", "quantum", "--json").json.items()
    paths = ketfolio("circuits", "export", "quantum", "--out", tmp_path / "new", "--json").json
    lines = Path(paths[name]).read_text().splitlines()
    angles = [float(line[5:].split(")")[0]) for line in lines if line.startswith("  ry(")]
    assert len(angles) == 8
    assert all(f"RY({angle:.2f})" in drawing for angle in angles)


def test_another_exact_device_changes_nothing(ketfolio):
    ran = ketfolio("circuits", "rerun", "quantum", *DATES, "--device", "default.qubit", "--json")
    assert (ran.json["decisions"], ran.json["changed"]) == (13, 0)


def test_few_shots_change_decisions_and_repeat_from_the_seed(ketfolio):
    def rerun(*options):
        return ketfolio("circuits", "rerun", "quantum", *DATES, "--shots", 1, *options)

    result = rerun("--json").json
    assert 0 < result["partings"] <= result["changed"] == len(result["changes"])
    assert rerun("--json").json == result
    assert rerun("--json", "--seed", 1).json["changes"] != result["changes"]
    assert f"{result['changed']} of 13 decisions changed." in rerun().out
    weeks = ketfolio("backtest", "quantum", *DATES, "--json").json["weeks"]
    traded = {week["date"]: week["weights"] for week in weeks}
    assert all(one["exact"] == traded[one["date"]] != one["rerun"] for one in result["changes"])


def test_heavy_noise_changes_decisions(ketfolio):
    assert ketfolio("circuits", "rerun", "quantum", *DATES, "--noise", 0.5, "--json").json[
        "changed"
    ]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("draw", "plain"), "plain has no quantum circuit"),
        (("export", "trend"), "trend has no quantum circuit"),
        (("rerun", "quantum", *DATES), "Give --shots, --noise or --device"),
        (("rerun", "quantum", *DATES, "--noise", "nan"), "probability from 0 to 1"),
        (("rerun", "quantum", *DATES, "--device", "no.such"), "cannot open the device no.such"),
        (("rerun", "quantum", *DATES, "--device", "default.gaussian"), "cannot run qnn"),
        (("rerun", "quantum", "--from", "2019-01-01", "--to", "2019-02-01", "--shots", 9), "once"),
    ],
)
@pytest.mark.filterwarnings("ignore:Operator .* does not define a decomposition")
def test_what_cannot_be_done_is_refused_with_a_reason(ketfolio, words, said):
    ran = ketfolio("circuits", *words)
    assert (ran.code, ran.out) == (1, "")
    assert said in ran.err


def test_the_equity_moved_counts_cash():
    day = date(2024, 1, 5)
    assert Change(day, {"A": 0.6}, {"A": 1.0}, False).moved == pytest.approx(0.4)
    assert Change(day, {"A": 0.5, "B": 0.5}, {"A": 0.5, "C": 0.5}, False).moved == 0.5
