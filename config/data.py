"""Settings for market data: where it comes from, and when each series becomes known."""

import ipaddress
import os
from datetime import date
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from config.base import Frozen
from config.trading import split_at_commas

TWSE_GROUP = "twse"  # the universe `@twse` is Taiwan's sector indices


class SeriesTiming(Frozen):
    """A series' publication lag and staleness limit."""

    lag_days: int = Field(
        ge=0, le=400, description="Business days until a value is known by the close"
    )
    monthly: bool = Field(
        False, description="The lag runs from the month's end. Unset: as the rows are spaced"
    )
    max_age_days: int = Field(
        10,
        ge=1,
        le=3660,
        description="Days that a published value carries forward. Unset: longer for slower rows",
    )


# The Federal Reserve publishes at 16:15 on the next business day, which is after that day's close.
KNOWN_TIMINGS = {
    "VIXCLS": SeriesTiming(lag_days=1),
    "DFF": SeriesTiming(lag_days=2),
    "DGS2": SeriesTiming(lag_days=2),
    "DGS10": SeriesTiming(lag_days=2),
    "BAA10Y": SeriesTiming(lag_days=2),
    "BAMLH0A0HYM2": SeriesTiming(lag_days=2),
    "FEDFUNDS": SeriesTiming(lag_days=2, monthly=True, max_age_days=45),
}


def _checked_address(url: str) -> str:
    """Keys travel to these hosts, so plain HTTP is for this machine only."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    local = host in ("localhost", "::1") or (
        host.replace(".", "").isdigit() and ipaddress.ip_address(host).is_loopback
    )
    if not host or parts.scheme not in (("https", "http") if local else ("https",)):
        raise ValueError("it should start with https://, or http:// for this machine")
    if parts.path.strip("/") or parts.query or parts.username:
        raise ValueError("it should be a scheme and a host, with nothing after")
    return url.rstrip("/")


Address = Annotated[str, AfterValidator(_checked_address)]


class SourceUrls(Frozen):
    """Where each source is, for a proxy or a stand-in."""

    yahoo: Address | None = Field(None, description="In place of every host that yfinance calls")
    alpaca: Address = Field("https://data.alpaca.markets", description="Alpaca's market data")
    fred: Address = Field("https://fred.stlouisfed.org", description="FRED's downloads")
    fred_api: Address = Field("https://api.stlouisfed.org", description="FRED's API")
    twse: Address = Field("https://www.twse.com.tw", description="The Taiwan Stock Exchange")


class DataSettings(Frozen):
    """The [data] section."""

    offline: bool = Field(False, description="Never download; use only what was imported")
    price_sources: Annotated[
        tuple[Literal["yahoo", "alpaca"], ...], BeforeValidator(split_at_commas)
    ] = Field(
        ("yahoo", "alpaca"), min_length=1, description="Tried in order; alpaca only with keys"
    )
    series_sources: Annotated[
        tuple[Literal["fred-api", "fred"], ...], BeforeValidator(split_at_commas)
    ] = Field(
        ("fred-api", "fred"), min_length=1, description="Tried in order; fred-api only with a key"
    )
    never_fetch: Annotated[tuple[str, ...], BeforeValidator(split_at_commas)] = Field(
        (), description="Symbols that you keep up to date from your own files"
    )
    alpaca_feed: Literal["sip", "iex"] = Field("sip", description="All exchanges, or IEX alone")
    twse_from: date = Field(date(2015, 1, 5), description="The first day of Taiwan's sectors")
    timeout_seconds: float = Field(15, gt=0, le=300, description="The wait for one reply")
    attempts: int = Field(3, ge=1, le=10, description="Tries for one request")
    urls: SourceUrls = Field(default_factory=SourceUrls)
    series: dict[str, SeriesTiming] = Field({}, description="The timing of your own series")

    @model_validator(mode="before")
    @classmethod
    def _offline_from_environment(cls, values: Any) -> Any:
        """KETFOLIO_OFFLINE=1 makes offline the default, for tests and machines with no network."""
        if isinstance(values, dict) and os.environ.get("KETFOLIO_OFFLINE") == "1":
            return {"offline": True} | values
        return values
