"""How amounts are rounded: money to cents, quantities down to nine places."""

from decimal import ROUND_DOWN, Decimal

ZERO = Decimal(0)
CENT = Decimal("0.01")
SHARE_STEP = Decimal("1e-9")


def decimal(value: float) -> Decimal:
    """A float from the market's arrays, without the noise of its binary form."""
    return Decimal(f"{value:.12g}")


def cents(amount: Decimal) -> Decimal:
    return amount.quantize(CENT)


def cents_down(amount: Decimal) -> Decimal:
    return amount.quantize(CENT, ROUND_DOWN)


def shares_down(qty: Decimal, whole: bool = False) -> Decimal:
    return qty.quantize(Decimal(1) if whole else SHARE_STEP, ROUND_DOWN)


def plain(number: Decimal) -> str:
    """Without an exponent or trailing zeros."""
    return f"{number.normalize():f}"
