"""Settings for market data: when each series becomes known, and for how long it stays usable."""

from pydantic import Field

from config.base import Frozen


class SeriesTiming(Frozen):
    """A series' publication lag and staleness limit."""

    lag_days: int = Field(
        ge=0, le=400, description="Business days until a value is known by the close"
    )
    monthly: bool = Field(False, description="A value covers its month; the lag runs from its end")
    max_age_days: int = Field(
        10, ge=1, description="Calendar days after publication for which a value carries forward"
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


class DataSettings(Frozen):
    """The [data] section."""

    series: dict[str, SeriesTiming] = Field({}, description="The timing of your own series")
