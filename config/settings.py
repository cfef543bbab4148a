"""`ketfolio.toml`: every section, and reading it."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import Field

from config.base import Frozen, validate
from config.broker import AlpacaSettings
from config.dashboard import DashboardSettings
from config.data import DataSettings
from config.errors import SettingsError
from config.home import Home
from config.service import ServiceSettings
from config.trading import Costs, Limits, MarketSettings


class Settings(Frozen):
    """Everything that a home folder can set. Each key has a default, so the file is optional."""

    label: str = Field("", description="A remark on this home's data, shown with every result")
    market: MarketSettings = Field(default_factory=MarketSettings)
    costs: Costs = Field(default_factory=Costs)
    limits: Limits = Field(default_factory=Limits)
    data: DataSettings = Field(default_factory=DataSettings)
    alpaca: AlpacaSettings = Field(default_factory=AlpacaSettings)
    service: ServiceSettings = Field(default_factory=ServiceSettings)
    dashboard: DashboardSettings = Field(default_factory=DashboardSettings)


def load_settings(home: Home) -> Settings:
    """The home's settings, or the defaults where it has no file."""
    path = home.settings_file
    return validate(Settings, read_toml(path), str(path)) if path.exists() else Settings()


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise SettingsError(
            f"{path} is not valid TOML: {error}.",
            'Save it as UTF-8, with text in straight quotes, as in index = "SPY", '
            "numbers as 0.25, and true and false in small letters.",
        ) from None
