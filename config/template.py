"""The commented files that `init` writes, made from the settings' own descriptions."""

import json
import textwrap
import typing
from collections.abc import Iterator

from pydantic import AliasChoices, BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from config.base import section_of
from config.secrets import Secrets
from config.settings import Settings

_ANY_NAME = "NAME"


def sections(
    model: type[BaseModel] = Settings, name: str = ""
) -> Iterator[tuple[str, dict[str, FieldInfo]]]:
    """Each table of ketfolio.toml, by its dotted name, with its keys."""
    fields = model.model_fields
    yield name, {key: field for key, field in fields.items() if not section_of(field.annotation)}
    for key, field in fields.items():
        if section := section_of(field.annotation):
            many = f".{_ANY_NAME}" if typing.get_origin(field.annotation) is dict else ""
            yield from sections(section, f"{name}.{key}{many}".lstrip("."))


def default_as_toml(field: FieldInfo) -> str | None:
    """None where a key is required, or unset by default."""
    default = None if field.is_required() else field.get_default(call_default_factory=True)
    # JSON's text, numbers, booleans and lists are also TOML's.
    return None if default is None else json.dumps(to_jsonable_python(default))


def secret_variables() -> dict[str, FieldInfo]:
    """Each secret, by the first name of its environment variable."""
    named = {}
    for key, field in Secrets.model_fields.items():
        alias = field.validation_alias
        first = alias.choices[0] if isinstance(alias, AliasChoices) else f"KETFOLIO_{key.upper()}"
        named[str(first)] = field
    return named


def settings_template() -> str:
    """Every key is commented out, so that an untouched one follows later versions' defaults."""
    lines = [
        "## ketfolio's settings. To change one, remove the # before it.",
        "## A value shown is the default. Keys and private URLs go in secrets.env, not here.",
    ]
    for name, fields in sections():
        if name:
            lines += ["", "", f"# [{name}]" if name.endswith(_ANY_NAME) else f"[{name}]"]
        for key, field in fields.items():
            setting = f"{key} = {default_as_toml(field) or ''}"
            if "[" in setting and len(setting) > 96:
                lines += ["", _remark(field), *_wrapped(setting, "# ")]
            else:
                lines += ["", _remark(field), f"# {setting}".rstrip()]
    return "\n".join(lines) + "\n"


def secrets_template() -> str:
    lines = ["## Keys and private URLs. All are optional. The environment wins over this file."]
    for name, field in secret_variables().items():
        lines += ["", _remark(field), f"{name}="]
    return "\n".join(lines) + "\n"


def _remark(field: FieldInfo) -> str:
    return "\n".join(_wrapped(field.description or "", "## "))


def _wrapped(text: str, prefix: str) -> list[str]:
    return textwrap.wrap(
        text, 100, initial_indent=prefix, subsequent_indent=prefix, break_on_hyphens=False
    )
