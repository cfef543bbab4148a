"""Numbers as text, the same in pages and in the terminal. This imports nothing heavy."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

UNDEFINED = "n/a"
NEEDS_NEWER_DATA = (
    "`ketfolio run` and `ketfolio data fetch` try to bring the data up to date. Offline, use "
    "`ketfolio data import`, or trade the past with `ketfolio simulate`."
)

Number = float | Decimal | None


def percent(value: Number, digits: int = 1, sign: str = "") -> str:
    return UNDEFINED if value is None else f"{value:{sign}z,.{digits}%}"


def change(value: Number, digits: int = 1) -> str:
    """A percentage that always shows its sign."""
    return percent(value, digits, "+")


def number(value: Number, digits: int = 2, sign: str = "") -> str:
    """For ratios and money alike."""
    return UNDEFINED if value is None else f"{value:{sign}z,.{digits}f}"


def quantity(value: Number) -> str:
    return number(value, 4).rstrip("0").rstrip(".")


def significant(value: float, sign: str = "") -> str:
    """For a value of any size: four figures, or all of a large one's whole digits."""
    return number(value, 1, sign) if abs(value) >= 1000 else f"{value:{sign}z.4g}"


def sentence(text: str) -> str:
    """With a capital and a full stop, unless it starts with a name such as `max_weight`."""
    opening = text[:1].upper() if text.partition(" ")[0].rstrip(":,").isalpha() else text[:1]
    return f"{opening}{text[1:].rstrip('.')}."


def listed(names: Sequence[str], most: int = 10) -> str:
    """Such as `A, B and C`, or `A, B and 7 more`."""
    *others, last = (
        names if len(names) <= most + 1 else [*names[:most], f"{len(names) - most} more"]
    )
    return f"{', '.join(others)} and {last}" if others else last


def sparkline(points: Sequence[float]) -> str:
    """The shape of a curve, in one line of text."""
    low, span = min(points), max(points) - min(points)
    return "".join("▁▂▃▄▅▆▇█"[round(7 * (point - low) / (span or 1))] for point in points)


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}" + ("" if n == 1 else "s")


def holdings(weights: Mapping[str, float], most: int = 10) -> str:
    """Weights in a few words, largest first, such as `SPY 60%, cash 40%`."""
    ranked = sorted(weights.items(), key=lambda pair: (-pair[1], pair[0]))
    if not ranked:
        return "cash"
    if len(ranked) > 1 and ranked[0][1] - ranked[-1][1] < 1e-6:
        named = ", ".join(symbol for symbol, _ in ranked[:most])
        more = f" and {len(ranked) - most} more" if len(ranked) > most else ""
        parts = [f"{named}{more} at {_weight(ranked[0][1])} each"]
    else:
        parts = [f"{symbol} {_weight(weight)}" for symbol, weight in ranked[:most]]
        parts += [f"{len(ranked) - most} more"] if len(ranked) > most else []
    if (cash := 1 - sum(weights.values())) >= 0.005:
        parts.append(f"cash {_weight(cash)}")
    return ", ".join(parts)


def _weight(value: float) -> str:
    return percent(value).replace(".0%", "%")
