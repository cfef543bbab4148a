"""How much an import takes. Each limit is checked before the work that it guards against."""

from config.errors import DataError

MAX_FILE_BYTES = 500_000_000  # also once unpacked
MAX_SLOW_BYTES = 50_000_000  # xlsx and JSON, which are read cell by cell
MAX_IMPORT_BYTES = 3_000_000_000
MAX_CELLS = 60_000_000  # in one table
MAX_SYMBOLS = 20_000  # in one table
MAX_ROWS = 40_000_000  # in one import, which is held in memory until all of it has passed

_REMEDY = "Import it in parts, each with some of the symbols."


def check_size(origin: str, size_bytes: int, limit: int = MAX_FILE_BYTES) -> None:
    if size_bytes > limit:
        raise DataError(f"{origin} holds more than the limit of {limit // 10**6:,} MB.", _REMEDY)


def check_count(origin: str, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise DataError(f"{origin} holds more than the limit of {limit:,} {what}.", _REMEDY)
