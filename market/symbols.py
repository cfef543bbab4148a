"""What may be a symbol, and the file name that each one gets."""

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


def file_stem(symbol: str) -> str:
    """The same for every letter case, since some file systems ignore it."""
    return quote(checked_symbol(symbol).upper(), safe="")
