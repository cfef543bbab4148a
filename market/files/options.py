"""What a user can say about a file to settle what the file leaves open."""

from dataclasses import dataclass
from typing import Literal

DateOrder = Literal["dmy", "mdy", "ymd"]
DecimalMark = Literal["point", "comma"]
Contents = Literal["prices", "series", "share", "percent-returns", "fraction-returns"]
Duplicates = Literal["first", "last"]
Jumps = Literal["real", "splits"]


@dataclass(frozen=True)
class ImportOptions:
    """Each is an option of `data import`. None leaves it to the file."""

    symbol: str | None = None
    kind: Contents | None = None
    close_column: str | None = None
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    duplicates: Duplicates | None = None
    jumps: Jumps | None = None
    calendar: str | None = None
    lag_days: int | None = None
    replace: bool = False
