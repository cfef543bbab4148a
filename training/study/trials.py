"""The log of everything tried in a home, so that a result can be deflated for the search."""

import hashlib
from collections.abc import Sequence
from datetime import date
from typing import Literal

from pydantic import ValidationError

from config.base import Frozen
from config.errors import TrainingError
from config.files import replacing
from config.home import Home
from config.preset import AnyPreset

Command = Literal["study", "tune"]
_FOLDER = "_trials"  # no study's name starts with an underscore


class Trial(Frozen):
    """One variant's walk-forward result, as the mean over its seeds."""

    command: Command
    study: str
    variant: str
    overrides: tuple[str, ...]
    settings_digest: str
    run_digest: str  # of its settings, seeds, folds and result; a repeat has the same
    universe: tuple[str, ...]
    first_day: date
    last_day: date
    n_seeds: int
    sharpe: float
    baseline: str
    baseline_sharpe: float
    n_fits: int
    n_degenerate_fits: int


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def settings_digest(preset: AnyPreset) -> str:
    return digest(preset.model_dump_json(exclude={"name", "until"}))


def log_trial(home: Home, trial: Trial) -> None:
    """Running the same thing again is no new trial."""
    with replacing(home.studies / _FOLDER / f"{trial.run_digest}.json") as scratch:
        scratch.write_text(trial.model_dump_json(indent=2), encoding="utf-8")


def read_trials(home: Home) -> list[Trial]:
    trials = []
    for path in sorted((home.studies / _FOLDER).glob("*.json")):
        try:
            trials.append(Trial.model_validate_json(path.read_bytes()))
        except ValidationError:
            raise TrainingError(
                f"The logged trial {path} is damaged.", "Restore it from a backup, or delete it."
            ) from None
    return trials


def looks_at(trials: Sequence[Trial], one: Trial) -> list[Trial]:
    """The trials that were judged on any of the same weeks and symbols as `one`."""
    return [
        trial
        for trial in trials
        if trial.first_day < one.last_day
        and one.first_day < trial.last_day
        and not set(trial.universe).isdisjoint(one.universe)
    ]
