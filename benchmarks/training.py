"""Environment steps a second in training, beside Stable-Baselines3."""

import time
from collections.abc import Iterator, Mapping
from typing import Any

from stable_baselines3.common.base_class import BaseAlgorithm

from benchmarks import training_peers
from benchmarks.homes import made_up_home
from benchmarks.results import Result, Timed, faster
from benchmarks.timing import on_best_threads, seconds_of
from config.home import Home
from config.preset import load_preset
from config.rotation import RotationPreset
from config.settings import load_settings
from config.timing import TimingPreset
from market.store import Store
from models.card import Card
from training import pipeline
from training.forecasting import fit_forecasts

_PPO_RUNS = {"qnn": ("QNN", 10, 30), "lstm": ("LSTM", 2, 2), "transformer": ("Transformer", 2, 2)}
"""By backbone: its name, how many of the paper's 100 epochs we time, and the target."""


def a3c(quick: bool) -> Iterator[Result]:
    with made_up_home(n_funds=1) as home:
        ours, card = _ours(home, "paper-a3c", {}, quick)
    assert isinstance(card.preset, TimingPreset)
    for name, quantum, steps, target in [("PennyLane", True, 50, 200), ("an MLP", False, 2000, 5)]:
        model = training_peers.a2c(card.preset, len(card.features), quantum)
        peer = _theirs(f"SB3 A2C with {name}", model, steps // 10 if quick else steps)
        yield faster("`train paper-a3c`", ours, peer, target, steps=True)


def ppo(quick: bool) -> Iterator[Result]:
    with made_up_home() as home:
        market = {"calendar": "XNYS", "universe": load_settings(home).market.universe}
        for backbone, (name, epochs, target) in _PPO_RUNS.items():
            overrides = market | {"backbone": backbone, "ppo.epochs": epochs}
            ours, card = _ours(home, "paper-ppo", overrides, quick)
            assert isinstance(card.preset, RotationPreset)
            library = "SB3 PPO with PennyLane" if backbone == "qnn" else "SB3 PPO"
            # One environment is SB3's default, and 64 is its best.
            for count, environments in ((1, "1 environment"), (64, "64 environments")):
                model = training_peers.ppo(card.preset, count)
                peer = _theirs(f"{library}, {environments}", model, model.n_steps * count)
                yield faster(f"`train paper-ppo`, {name}", ours, peer, target, steps=True)


def _ours(home: Home, name: str, overrides: Mapping[str, Any], quick: bool) -> tuple[Timed, Card]:
    """A whole fit, with its set-up and the start of its workers, after a short one to warm up."""
    settings, seconds = load_settings(home), []
    for short in (True, quick):
        preset = load_preset(name, settings, overrides, quick=short)
        preset, market = pipeline.load_data(preset, Store(home.data), settings, preset.until)
        forecasts = fit_forecasts(preset, market)
        start = time.perf_counter()
        fitted = pipeline.fit(preset, market, forecasts, settings.costs, 0, name)
        seconds.append(time.perf_counter() - start)
    return Timed("", seconds[1] / fitted.card.record.steps, seconds[0]), fitted.card


def _theirs(name: str, model: BaseAlgorithm, steps: int) -> Timed:
    first = seconds_of(lambda: model.learn(1))
    return on_best_threads(
        lambda: Timed(name, seconds_of(lambda: model.learn(steps)) / steps, first)
    )
