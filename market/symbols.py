"""What may be a symbol, and the file name that each one gets."""

import re
import unicodedata
from urllib.parse import quote

from config.errors import DataError

MAX_SYMBOL_BYTES = 80  # three times this, once escaped, still fits in a file name


def checked_symbol(symbol: str) -> str:
    """Return `symbol` without outer spaces. `^GSPC`, `BRK.B`, `0050` and sector names all pass."""
    symbol = unicodedata.normalize("NFC", symbol.strip())
    if (
        not symbol.isprintable()
        or not any(character.isalnum() for character in symbol)
        or symbol.startswith((".", "@"))
        or any(separator in symbol for separator in "/\\")
        or len(symbol.encode()) > MAX_SYMBOL_BYTES
    ):
        raise DataError(
            f"{symbol[:100]!r} cannot be a symbol.",
            f"Use at most {MAX_SYMBOL_BYTES} characters, with no slashes and no . or @ in front.",
        )
    return symbol


def is_ticker(symbol: str) -> bool:
    """Whether an exchange could list it. `SPY` and `spy` pass; `Steel` is a sector's name."""
    one_case = symbol in (symbol.upper(), symbol.lower())
    return one_case and bool(re.fullmatch(r"\^?[A-Z0-9][A-Z0-9.=-]{0,10}", symbol.upper()))


def file_stem(symbol: str) -> str:
    """The same for every letter case, since some file systems ignore it."""
    return quote(checked_symbol(symbol).upper(), safe="")
