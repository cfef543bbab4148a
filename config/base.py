"""The base of every settings class, and validation errors that name the key and the fix."""

import difflib
import re
import typing
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from config.errors import SettingsError


class Frozen(BaseModel):
    """An immutable record that refuses unknown keys and non-finite numbers."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


Model = TypeVar("Model", bound=BaseModel)


def validate(model: type[Model], values: Mapping[str, Any], origin: str) -> Model:
    """Build `model` from `values`, or raise a SettingsError that blames `origin`."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        errors = error.errors()
        # A list whose only item is wrong is also reported as too short.
        with_wrong_items = {details["loc"][:-1] for details in errors}
        problems = " ".join(
            _describe(model, details)
            for details in errors
            if details["loc"] not in with_wrong_items or not details["loc"]
        )
        raise SettingsError(f"{origin}: {problems}") from None


def did_you_mean(word: str, choices: Sequence[str]) -> str:
    """A sentence that offers the nearest choice, or else lists them."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if nearest := difflib.get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[nearest[0]]}?"
    listed = ", ".join(choices[:20]) + (", ..." if len(choices) > 20 else "")
    return f"Choose from: {listed}." if choices else ""


def _describe(model: type[BaseModel], details: ErrorDetails) -> str:
    # The offending value is never echoed: it may be a secret pasted under the wrong key.
    path = [str(part) for part in details["loc"]]
    key = ".".join(path)
    if details["type"] == "extra_forbidden":
        return f"{key} is not a setting. {_suggest_key(model, path)}".strip()
    if details["type"] == "missing":
        return f"{key} must be set."
    message = details["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if details["type"] == "model_type":
        message = f"it is a section, so set a key inside it, as {key}.KEY"
    elif details["type"].startswith("date_"):
        message = "it should be a date such as 2024-12-31"
    return f"{key} is wrong: {message}." if key else f"{message}."


def _suggest_key(model: type[BaseModel], path: list[str]) -> str:
    if re.search(r"(?i)secret|password|token|api_?key|key_?id", path[-1]):
        return "Keys belong in the environment, or in secrets.env in the home folder."
    elsewhere = [key for key in _dotted_keys(model) if key.rpartition(".")[2] == path[-1]]
    if elsewhere:
        return f"Did you mean {' or '.join(elsewhere)}?"
    for part in path[:-1]:
        if part in model.model_fields:
            model = section_of(model.model_fields[part].annotation) or model
    return did_you_mean(path[-1], list(model.model_fields))


def _dotted_keys(model: type[BaseModel]) -> list[str]:
    keys = []
    for name, field in model.model_fields.items():
        keys.append(name)
        if section := section_of(field.annotation):
            prefix = f"{name}.NAME" if typing.get_origin(field.annotation) is dict else name
            keys += [f"{prefix}.{key}" for key in _dotted_keys(section)]
    return keys


def section_of(annotation: Any) -> type[BaseModel] | None:
    """The settings class in an annotation such as `Costs | None` or `dict[str, Timing]`."""
    for candidate in (annotation, *typing.get_args(annotation)):
        if isinstance(candidate, type) and issubclass(candidate, BaseModel):
            return candidate
    return None
