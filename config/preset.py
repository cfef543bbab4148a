"""Presets by name or from a file, with `--set KEY=VALUE` on top."""

import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from config.base import did_you_mean, validate
from config.errors import SettingsError
from config.rotation import RotationPreset
from config.settings import Settings, read_toml
from config.timing import TimingPreset

AnyPreset = TimingPreset | RotationPreset
_TASKS: dict[str, type[AnyPreset]] = {"timing": TimingPreset, "rotation": RotationPreset}
_FOLDER = Path(__file__).with_name("presets")
_SWITCHES = ("name", "enabled", "kind")  # a plain value given to a section sets one of these

Overrides = Iterable[str] | Mapping[str, Any]


def preset_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def load_preset(
    name: str, settings: Settings, overrides: Overrides = (), *, quick: bool = False
) -> AnyPreset:
    """A shipped preset, or a TOML file that `extends` one.

    `overrides` are `KEY=VALUE` texts, or values by dotted key. `quick` applies the [quick] table.
    """
    own: dict[str, Any] = _read_own(Path(name)) if name.endswith(".toml") else {"extends": name}
    shipped = _read_shipped(str(own.pop("extends")))
    model = _TASKS[shipped["task"]]
    budgets = [shipped.pop("quick", {}), own.pop("quick", {})]
    pairs = overrides.items() if isinstance(overrides, Mapping) else map(_parse, overrides)
    values = model.from_home(settings.market) | {"name": Path(name).stem}
    for layer in (shipped, own, *(budgets if quick else ())):
        values = _merged(values, _with_switches(model, layer))
    for key, value in pairs:
        for part in reversed(key.split(".")):
            value = {part: value}
        values = _merged(values, _with_switches(model, value))
    return validate(model, values, f"The preset {name}")


def _read_shipped(name: str) -> dict[str, Any]:
    if name not in preset_names():
        raise SettingsError(f"There is no preset {name!r}.", did_you_mean(name, preset_names()))
    return read_toml(_FOLDER / f"{name}.toml")


def _read_own(path: Path) -> dict[str, Any]:
    values = read_toml(path)
    if "extends" not in values:
        raise SettingsError(
            f"{path} does not say which preset it changes.", 'Start it with extends = "index".'
        )
    if not isinstance(values.get("quick", {}), dict):
        raise SettingsError(f"In {path}, quick is not a table.", "Use --quick to apply [quick].")
    return values


def _parse(override: str) -> tuple[str, Any]:
    """Values stay text, which each setting converts, except TOML lists and `none`."""
    key, equals, text = (part.strip() for part in override.partition("="))
    if not (key and equals):
        raise SettingsError(f"{override!r} is not KEY=VALUE.", "Write, say, circuit.qubits=4.")
    if not text.startswith("["):
        return key, None if text.lower() == "none" else text
    try:
        return key, tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return key, text.strip("[]")  # a shell has taken the quotes off the items


def _with_switches(model: type[BaseModel], layer: Mapping[str, Any]) -> dict[str, Any]:
    """Read `backbone = "qasa"` as `backbone.name`, and `forecast = false` as its `enabled`."""
    result = dict(layer)
    for key, value in layer.items():
        field = model.model_fields.get(key)
        inside = getattr(field and field.annotation, "model_fields", {})
        switch = next((switch for switch in _SWITCHES if switch in inside), None)
        if switch and not isinstance(value, Mapping):
            result[key] = {switch: value}
    return result


def _merged(under: Any, over: Any) -> Any:
    if not (isinstance(under, Mapping) and isinstance(over, Mapping)):
        return over
    return {**under, **{key: _merged(under.get(key), value) for key, value in over.items()}}
