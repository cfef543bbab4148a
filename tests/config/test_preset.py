from datetime import date

import pytest

from config.errors import SettingsError
from config.preset import load_preset, preset_names
from config.settings import Settings


def load(name, overrides=(), **options):
    return load_preset(str(name), Settings(), overrides, **options)


@pytest.mark.parametrize("name", preset_names())
def test_only_the_papers_look_ahead_and_quick_changes_every_preset(name):
    preset = load(name)
    assert (preset.name, preset.looks_ahead) == (name, name.startswith("paper-"))
    assert load(name, quick=True) != preset


def test_paper_a3c_has_the_published_values():
    preset = load("paper-a3c")
    a3c = preset.a3c
    assert (a3c.episodes, a3c.update_weeks, a3c.discount, a3c.learning_rate) == (3000, 5, 0.9, 1e-4)
    assert (preset.circuit.qubits, preset.circuit.depth, preset.reward.name) == (8, 2, "profit")
    assert not a3c.deterministic


def test_overrides_change_one_key_and_beat_the_quick_budget():
    texts = ["circuit.qubits = 4", "a3c.episodes=7", "until=2015-06-30", "a3c.episode_weeks=none"]
    preset = load("index", texts, quick=True)
    assert (preset.circuit.qubits, preset.circuit.depth, preset.a3c.episodes) == (4, 2, 7)
    assert (preset.until, preset.a3c.episode_weeks) == (date(2015, 6, 30), None)
    assert preset.a3c.discount == load("index").a3c.discount


def test_a_plain_value_switches_a_section():
    preset = load("index", ["network=classical", "forecast=false", "circuit=frozen"])
    assert (preset.network.name, preset.network.members) == ("classical", 5)
    assert (preset.forecast.enabled, preset.circuit.kind) == (False, "frozen")
    assert load("sectors", {"backbone": "qasa"}).backbone.name == "qasa"


@pytest.mark.parametrize("text", ["price, VIXCLS", '["price","VIXCLS"]', "[price,VIXCLS]"])
def test_lists_are_read_with_or_without_brackets_and_quotes(text):
    assert load("index", [f"market.features={text}"]).market.features == ("price", "VIXCLS")


def test_the_home_names_the_index_unless_the_preset_does():
    settings = Settings.model_validate({"market": {"index": "VOO"}})
    assert load_preset("index", settings).market.index == "VOO"
    assert load_preset("paper-a3c", settings).market.index == "^GSPC"


def test_a_file_extends_a_shipped_preset(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('\ufeffextends = "index"\r\n[circuit]\r\ndepth = 1\r\n', encoding="utf-8")
    preset = load(path)
    assert (preset.name, preset.circuit.depth, preset.a3c) == ("mine", 1, load("index").a3c)
    path.write_text("[circuit]\ndepth = 1\n")
    with pytest.raises(SettingsError, match="extends"):
        load(path)


@pytest.mark.parametrize(
    ("name", "override", "said"),
    [
        ("indx", "circuit.depth=1", "Did you mean index"),
        ("index", "qubits=4", "Did you mean circuit.qubits"),
        ("index", "circuit.qubits", "is not KEY=VALUE"),
        ("index", "a3c.learning_rate=nan", "a3c.learning_rate is wrong"),
        ("index", "market.features=", "at least one feature"),
        ("index", "reward=profit", "set both to 0"),
        ("paper-a3c", "network.members=3", "a3c.deterministic=true"),
    ],
)
def test_mistakes_are_named(name, override, said):
    with pytest.raises(SettingsError, match=said):
        load(name, [override])
