"""What every preset sets, whichever task it learns."""

from datetime import date
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from config.base import Frozen
from config.circuit import CircuitSettings
from config.trading import MarketSettings, split_at_commas

Names = Annotated[tuple[str, ...], BeforeValidator(split_at_commas), Field(max_length=100)]


class MarketInputs(Frozen):
    """The state of the whole market, as a policy reads it."""

    index: str = Field("SPY", min_length=1, description="The symbol that price features are of")
    features: Names = Field((), description="See market/index_features.py for the names")
    macro: bool = Field(True, description="False drops every feature that reads a macro series")


class ForecastSettings(Frozen):
    """The LSTM that forecasts next week from the market's features."""

    enabled: bool = Field(False, description="Whether the policy sees a forecast")
    macro_changes: bool = Field(False, description="Also forecast each macro series' change")
    window_weeks: int = Field(8, ge=1, le=104, description="Weeks of features that it reads")
    width: int = Field(16, ge=1, le=512, description="Size of the LSTM's state")
    epochs: int = Field(30, ge=1, description="The most passes over the weeks")
    patience: int = Field(3, ge=1, description="Epochs without a better validation error")
    learning_rate: float = Field(3e-3, gt=0, le=1, description="Of Adam")
    refit_weeks: int = Field(156, ge=26, description="Weeks forecast by each walk-forward fit")


class Preset(Frozen):
    """A recipe for a policy. Each task adds its own sections."""

    name: str
    looks_ahead: bool = Field(
        False,
        description="As the papers have it: no publication lags, forecasts made in sample, and "
        "fills at the close just seen. Books refuse such a policy.",
    )
    calendar: str = Field("XNYS", description="The exchange, by its ISO 10383 code")
    until: date | None = Field(None, description="Stands in for --until. Unset: the latest data")
    history_weeks: int | None = Field(None, ge=26, description="Train on the last so many weeks")
    market: MarketInputs = Field(default_factory=MarketInputs)
    forecast: ForecastSettings = Field(default_factory=ForecastSettings)
    circuit: CircuitSettings = Field(default_factory=CircuitSettings)

    @classmethod
    def from_home(cls, market: MarketSettings) -> dict[str, Any]:
        """What the home's [market] section decides, where the preset is silent."""
        return {"calendar": market.calendar, "market": {"index": market.index}}
