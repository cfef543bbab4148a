"""Settings that the backtest and the bot share: the market, costs and limits."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from config.base import Frozen

# US industry and sector funds that were all trading by January 2007.
US_INDUSTRY_FUNDS = (
    *("FDN", "GDX", "IAI", "IAK", "IBB", "IEO", "IGV", "IHE", "IHF", "IHI", "ITA", "ITB"),
    *("IYR", "IYT", "IYZ", "KBE", "KCE", "KIE", "KRE", "OIH", "PBJ", "PBW", "PEJ", "PHO"),
    *("PPA", "PPH", "RTH", "SLX", "SMH", "XBI", "XES", "XHB", "XLB", "XLE", "XLF", "XLI"),
    *("XLK", "XLP", "XLU", "XLV", "XLY", "XME", "XNTK", "XOP", "XPH", "XRT", "XSD"),
)


def split_at_commas(value: object) -> object:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


def _without_repeats(symbols: tuple[str, ...]) -> tuple[str, ...]:
    folded = [symbol.upper() for symbol in symbols]
    if repeated := sorted({symbol for symbol in folded if folded.count(symbol) > 1}):
        raise ValueError(f"it names {', '.join(repeated)} more than once")
    return symbols


# Symbols, as a list or with commas between. `@name` stands for every symbol of an imported table.
Universe = Annotated[
    tuple[str, ...],
    Field(min_length=1, max_length=2000),
    BeforeValidator(split_at_commas),
    AfterValidator(_without_repeats),
]


class MarketSettings(Frozen):
    """What the baseline rules and the default presets trade."""

    index: str = Field("SPY", description="The fund that stands for the S&P 500")
    universe: Universe = Field(US_INDUSTRY_FUNDS, description="The funds that rotation picks from")
    top: int = Field(10, ge=1, description="How many funds rotation holds")
    calendar: str = Field("XNYS", description="The exchange, by its ISO 10383 code")
    cash_rate: str = Field(
        "DFF", description='The series, in percent a year, that cash earns; "" for none'
    )


class Costs(Frozen):
    """What a simulated trade costs, and which trades are too small to make."""

    trade_bps: float = Field(5.0, ge=0, le=500, description="Basis points of the value traded")
    min_order_value: float = Field(5.0, ge=1, description="Smaller orders are skipped, but exits")
    min_drift: float = Field(
        0.0025, ge=0, lt=1, description="A holding within this fraction of its target is left alone"
    )

    @property
    def rate(self) -> float:
        """The cost as a fraction of the value traded."""
        return self.trade_bps / 10_000


class Limits(Frozen):
    """Risk limits. The defaults never bind on the shipped presets."""

    max_weight: float = Field(1.0, gt=0, le=1, description="The most of a book in one symbol")
    max_order_value: float | None = Field(None, ge=1, description="Larger orders are cut to this")
    max_price_age_days: int = Field(
        0, ge=0, le=5, description="Trading days by which a close may trail the decision"
    )
    drawdown_stop: float | None = Field(
        None, gt=0, lt=1, description="Go to cash after this fall from the peak, such as 0.25"
    )
    drawdown_confirm_days: int = Field(
        2, ge=2, description="Closes in a row that must show the fall before the stop acts"
    )
    drawdown_pause_weeks: int = Field(4, ge=1, description="Weeks in cash after the stop acts")
