"""Work out from a table's header which column holds what, for which symbol."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from config.base import did_you_mean
from config.errors import DataError
from market.files.header import Header, spread_merged
from market.files.vocabulary import BAR_ROLES, CLOSE_ROLES, CURRENCIES, rank_of, role_of, split_name

_MOST_EXTRA_COLUMNS = 12  # beyond this, a column called LAST or VALUE is one more ticker
_TICKER = re.compile(rf"(?!(?i:{CURRENCIES})$)\^?[A-Z0-9][A-Z0-9.=-]*")


@dataclass(frozen=True)
class Layout:
    """Column positions by role, for each symbol. The symbol is "" where no header gives it."""

    fields: dict[str, dict[str, int]]
    symbol_column: int | None = None
    label_column: int | None = None  # it holds the symbols if dates repeat
    bare: bool = False  # each column is one symbol, and nothing says what its numbers are


def lay_out(header: Header, close_column: str | None, origin: str) -> Layout:
    names = header.names
    columns = [n for n, name in enumerate(names) if n != header.date_column]
    roles = {n: role_of(names[n]) for n in columns if names[n]}
    if close_column is not None:
        wanted = [n for n in roles if names[n].casefold() == close_column.strip().casefold()]
        if not wanted:
            hint = did_you_mean(close_column, [names[n] for n in roles])
            raise DataError(f"{origin} has no column called {close_column!r}.", hint)
        roles = {n: role for n, role in roles.items() if role not in CLOSE_ROLES}
        chosen = role_of(close_column)
        roles |= dict.fromkeys(wanted, chosen if chosen in CLOSE_ROLES else "close")
    if symbols := _symbol_row(header, roles):
        return _grouped({n: (symbols[n], role) for n, role in roles.items()}, names, origin)

    first = {role: n for n, role in reversed(roles.items())}
    unknown = [n for n, role in roles.items() if role is None]
    has_bar = set(first) >= BAR_ROLES or bool({"close", "adj_close"} & set(first))
    if set(first) & set(CLOSE_ROLES) and (has_bar or len(unknown) <= _MOST_EXTRA_COLUMNS):
        one = _grouped({n: ("", role) for n, role in roles.items()}, names, origin)
        return Layout(one.fields, first.get("symbol"), first.get("label"))
    split = {n: pair for n in unknown if (pair := split_name(names[n]))}
    if 2 * len(split) > len(unknown) and any(role in CLOSE_ROLES for _, role in split.values()):
        return _grouped(split, names, origin)
    return _without_close(names, roles, origin)


def _without_close(names: list[str], roles: dict[int, str | None], origin: str) -> Layout:
    first = {role: n for n, role in reversed(roles.items())}
    unknown = [n for n, role in roles.items() if role is None]
    bars = BAR_ROLES & set(first)
    if not bars and len(unknown) == 1 and {"symbol", "label"} & set(first):
        return Layout({"": {"value": unknown[0]}}, first.get("symbol"), first.get("label"))
    few = len(unknown) <= _MOST_EXTRA_COLUMNS
    if not unknown or (few and ("symbol" in first or len(bars) > min(2, len(unknown)))):
        listed = ", ".join(names[n] for n in roles)[:300]
        raise DataError(
            f"{origin} has no column that is clearly the close, among: {listed}.",
            "Name it with --close-column, or download the file again with closing prices.",
        )
    # DAY and VAR are tickers.
    spare = {
        n
        for n, role in roles.items()
        if role in ("ignored", "date", "volume") and not names[n].isupper()
    }
    wide = {n: (names[n], "close") for n in roles if n not in spare}
    return Layout(_grouped(wide, names, origin).fields, bare=True)


def _symbol_row(header: Header, roles: dict[int, str | None]) -> list[str] | None:
    """The header row that names a symbol for each field, as yfinance writes one."""
    closes = Counter(role for role in roles.values() if role in CLOSE_ROLES)
    for row in header.rows if closes else []:
        cells = {row[n] for n in roles} - {""}
        if row is header.names or not cells:
            continue
        labelled = role_of(row[header.date_column]) == "symbol"
        one_ticker = len(cells) == 1 and all(_TICKER.fullmatch(row[n]) for n in roles)
        if labelled or one_ticker or max(closes.values()) > 1:
            return spread_merged(row)
    return None


def _grouped(
    meanings: Mapping[int, tuple[str, str | None]], names: list[str], origin: str
) -> Layout:
    fields: dict[str, dict[str, int]] = {}
    spellings: dict[str, str] = {}
    for n in sorted(meanings, key=lambda n: (rank_of(names[n]) * (not meanings[n][0]), n)):
        symbol, role = meanings[n]
        if role is None:
            continue
        symbol = spellings.setdefault(symbol.upper(), symbol)
        taken = fields.setdefault(symbol, {}).setdefault(role, n)
        if taken != n and role in CLOSE_ROLES and names[taken].casefold() == names[n].casefold():
            raise DataError(
                f"{origin} has two columns called {names[n]!r}, numbers {taken + 1} and {n + 1}.",
                "Remove or rename one of them.",
            )
    priced = {symbol: found for symbol, found in fields.items() if set(found) & set(CLOSE_ROLES)}
    return Layout(priced)
