"""The one folder that holds all state, and the names that may become paths inside it."""

import re
from dataclasses import dataclass
from pathlib import Path

from config.errors import SettingsError

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")


@dataclass(frozen=True)
class Home:
    """Where everything lives. Nothing is created until something is written."""

    root: Path

    @property
    def settings_file(self) -> Path:
        return self.root / "ketfolio.toml"

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def policies(self) -> Path:
        return self.root / "policies"

    @property
    def checkpoints(self) -> Path:
        return self.root / "checkpoints"

    @property
    def studies(self) -> Path:
        return self.root / "studies"

    @property
    def ledger_file(self) -> Path:
        return self.root / "ledger.sqlite"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def backups(self) -> Path:
        return self.root / "backups"

    @property
    def demo(self) -> "Home":
        """A home of its own, so that demo data never meets real data."""
        return Home(self.root / "demo")


def name_from(text: str) -> str:
    """The start of a safe name, from any text such as the name of a user's file."""
    return "-".join(re.findall("[A-Za-z0-9]+", text[:40])) or "preset"


def checked_name(name: str, what: str) -> str:
    """Return the name of a policy, book or study if it is safe as a file name."""
    if not _NAME.fullmatch(name):
        raise SettingsError(
            f"{name!r} cannot name a {what}.",
            "Use up to 64 letters, digits, dots, dashes and underscores, "
            "starting with a letter or digit.",
        )
    return name
