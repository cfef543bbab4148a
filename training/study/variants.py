"""The variants of a study: a preset, the settings to vary, and the controls for its circuit."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from config.errors import SettingsError
from config.home import name_from
from config.preset import AnyPreset, load_preset
from config.settings import Settings
from config.timing import TimingPreset

CONTROLS = {"classical": "classical layer", "unentangled": "no entanglement", "frozen": "frozen"}
MAX_VARIANTS = 200


@dataclass(frozen=True)
class Recipe:
    """`overrides`, given to `train --set`, train this variant."""

    name: str
    overrides: tuple[str, ...]
    preset: AnyPreset
    control_for: str | None = None


@dataclass(frozen=True)
class Base:
    """The preset that every variant starts from."""

    preset_name: str
    settings: Settings
    overrides: tuple[str, ...] = ()
    quick: bool = False

    def recipe(self, name: str, extra: Sequence[str], control_for: str | None = None) -> Recipe:
        overrides = (*self.overrides, *extra)
        preset = load_preset(self.preset_name, self.settings, overrides, quick=self.quick)
        if isinstance(preset, TimingPreset):  # racing processes never give the same numbers twice
            a3c = preset.a3c.model_copy(update={"deterministic": True})
            preset = preset.model_copy(update={"a3c": a3c})
        return Recipe(name or name_from(preset.name), overrides, preset, control_for)


def split_values(text: str) -> tuple[str, list[str]]:
    """`KEY=a,b` as its key and values. Semicolons part values that hold commas themselves."""
    key, _, listed = text.partition("=")
    values = [value.strip() for value in listed.split(";" if ";" in listed else ",")]
    if not key.strip() or len(set(values)) < max(len(values), 2) or not all(values):
        raise SettingsError(
            f"{text!r} does not give a setting two or more different values.",
            "Write, say, backbone=qnn,lstm.",
        )
    return key.strip(), values


def recipes_of(base: Base, vary: Sequence[str], controls: bool) -> list[Recipe]:
    """Every combination of the varied settings, each followed by its controls."""
    axes = [[f"{key}={value}" for value in values] for key, values in map(split_values, vary)]
    recipes: list[Recipe] = []
    for extra in product(*axes):
        recipes.append(own := base.recipe(" ".join(extra), extra))
        if controls and _has_circuit(own.preset):
            recipes += [
                base.recipe(f"{own.name} ({label})", [*extra, f"circuit.kind={kind}"], own.name)
                for kind, label in CONTROLS.items()
            ]
        if len(recipes) > MAX_VARIANTS:
            raise SettingsError(f"A study takes at most {MAX_VARIANTS} variants.", "Vary less.")
    if controls and not any(recipe.control_for for recipe in recipes):
        raise SettingsError(
            "No variant has a quantum circuit to set controls against.", "Leave out --controls."
        )
    return recipes


def _has_circuit(preset: AnyPreset) -> bool:
    network = preset.network if isinstance(preset, TimingPreset) else preset.backbone
    return network.name in ("quantum", "qnn", "qrwkv", "qasa") and preset.circuit.kind == "quantum"
