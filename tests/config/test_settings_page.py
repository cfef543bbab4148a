"""docs/settings.md lists every key with its default, and every environment variable."""

import re
from pathlib import Path

from config.template import default_as_toml, secret_variables, sections

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs" / "settings.md"


def test_the_page_has_every_key_with_its_default_and_no_other():
    listed = {}
    for heading, table in re.findall(r"(?ms)^### (.*?)$(.*?)(?=^#|\Z)", PAGE.read_text()):
        section = heading.strip("`[]") if heading.startswith("`") else ""
        for key, default in re.findall(r"(?m)^\| `(\w+)` \| (.*?) \|", table):
            listed[section, key] = default
    fields = {(name, key): field for name, keys in sections() for key, field in keys.items()}
    assert listed.keys() == fields.keys()
    for key, field in fields.items():
        default = default_as_toml(field)
        if default is None:
            assert listed[key] == ("required" if field.is_required() else "unset"), key
        elif len(default) < 80:  # a long list is described in words
            assert listed[key] == f"`{default}`", key


def test_the_page_has_every_environment_variable_and_no_other():
    names = r"\b(?:KETFOLIO|APCA|ALPACA|FRED)_[A-Z_]+\b"
    sources = [*ROOT.glob("[a-z]*/**/*.py")]
    code = "".join(path.read_text() for path in sources if path.parts[len(ROOT.parts)] != "tests")
    code += (ROOT / "tests" / "conftest.py").read_text()
    used = {*re.findall(f'"({names})"', code), *secret_variables()}
    assert set(re.findall(names, PAGE.read_text())) == used
