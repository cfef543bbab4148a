import json
import shutil
import subprocess
import sys
from datetime import UTC, datetime

import numpy as np
import pytest

from config.errors import KetfolioError, PolicyError
from models.attribution import integrated_gradients
from models.card import CARD_FILE, WEIGHTS_FILE, read_card, trained_names
from models.saved import load_trained
from models.scaler import Scaler
from portfolio.backtest import decide_days
from tests.kit.market import LAST, write_market
from tests.kit.timing import UNTIL, fit
from tests.training.test_timing import NETWORKS
from training import pipeline

NOW = datetime(2025, 1, 1, tzinfo=UTC)
TINY = {"network.members": 2, "prior.imitation_steps": 20, "a3c.episodes": 10}


@pytest.fixture
def fitted(home, store):
    write_market(store)
    fitted, _ = fit(store, TINY)
    pipeline.save(home, fitted, NOW)
    return fitted


def edit_card(home, change):
    path = home.policies / "made" / CARD_FILE
    card = json.loads(path.read_text())
    change(card)
    path.write_text(json.dumps(card))


@pytest.mark.parametrize("network", [*NETWORKS, {"network": "random"}], ids=str)
def test_a_loaded_policy_decides_as_the_trained_one(home, store, network):
    write_market(store)
    fitted, market = fit(store, TINY | network)
    saved = pipeline.save(home, fitted, NOW)
    days = market.calendar.week_ends(UNTIL, LAST)
    loaded = load_trained(home, "made")
    assert decide_days(loaded, market, days) == decide_days(fitted.policy, market, days)
    assert (read_card(home, "made"), loaded.spec) == (saved, fitted.policy.spec)
    assert sorted(path.name for path in home.policies.rglob("*")) == [
        *(CARD_FILE, "made", WEIGHTS_FILE)
    ]


def test_a_policy_is_never_overwritten(home, fitted):
    with pytest.raises(PolicyError, match="already a policy"):
        pipeline.save(home, fitted, NOW)


def test_a_copied_folder_takes_its_name_and_a_half_written_one_is_not_listed(home, fitted):
    for name in ("copy", ".unfinished"):
        shutil.copytree(home.policies / "made", home.policies / name)
    assert trained_names(home) == ["copy", "made"]
    assert load_trained(home, "copy").spec.name == "copy"


def test_reading_a_card_does_not_import_torch(home, fitted):
    code = (
        "import sys, pathlib, config.home, models.card as card;"
        "card.read_card(config.home.Home(pathlib.Path(sys.argv[1])), 'made');"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code, home.root]).returncode == 0


@pytest.mark.parametrize("file", [CARD_FILE, WEIGHTS_FILE])
@pytest.mark.parametrize("harm", ["cut", "flipped", "gone"])
def test_a_damaged_file_is_named(home, fitted, file, harm):
    path = home.policies / "made" / file
    content = path.read_bytes()
    path.write_bytes(content[:-9] + (b"" if harm == "cut" else b"\xff" * 9))
    if harm == "gone":
        path.unlink()
    with pytest.raises(PolicyError, match=f"damaged: its {file}"):
        load_trained(home, "made")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda card: card.update(format_version=99, novelty=1), "newer ketfolio"),
        (lambda card: card["preset"]["market"]["features"].reverse(), "was trained on"),
        (lambda card: card["preset"]["circuit"].update(qubits=4), "size mismatch"),
    ],
)
def test_a_card_that_does_not_fit_is_refused(home, fitted, change, said):
    edit_card(home, change)
    with pytest.raises(PolicyError, match=said):
        load_trained(home, "made")


@pytest.mark.parametrize(("name", "said"), [("mad", "Did you mean made"), ("../x", "cannot name")])
def test_an_unknown_name_is_refused(home, fitted, name, said):
    with pytest.raises(KetfolioError, match=said):
        read_card(home, name)


def test_the_scaler_ignores_gaps_spares_constants_and_limits_outliers():
    scaler = Scaler(2)
    scaler.fit(np.array([[1.0, 7.0], [np.nan, 7.0], [3.0, 7.0]]))
    assert scaler.scale(np.array([[3.0, 7.0], [-99.0, 8.0]])).tolist() == [[1, 0], [-5, 1]]


def test_integrated_gradients_split_a_product_evenly_and_add_up():
    shares = integrated_gradients(
        lambda x: x[:, 0] * x[:, 1] + x[:, 2].tanh(), np.array([2.0, 3.0, 1.5, 9.0])
    )
    assert shares == pytest.approx([3, 3, np.tanh(1.5), 0])
