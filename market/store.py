"""The store: one Parquet file for each symbol, with what is known about it in the metadata."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock
from numpy.typing import NDArray

from config.base import Frozen, did_you_mean
from config.data import SeriesTiming
from config.errors import DataError
from config.files import replacing
from market.calendar import Days
from market.symbols import file_stem

Floats = NDArray[np.float64]

FORMAT_VERSION = 1
HOW_TO_GET_DATA = "Run `ketfolio data fetch`, or `ketfolio data import` on your own files."
FILE_SOURCE = "file "  # then its name
_METADATA_KEY = b"ketfolio"

# A "share" is a sector's share of the market, without prices. Like a series, it is a `close`.
Kind = Literal["prices", "series", "share"]
# What `close` is adjusted for. With "splits", dividends are listed or follow from `adj_close`.
Adjusted = Literal["unknown", "splits", "splits and dividends"]


class DatasetInfo(Frozen):
    """What a stored symbol is, and where it came from."""

    symbol: str
    kind: Kind
    source: str
    adjusted: Adjusted = "unknown"
    calendar: str | None = None  # the exchange whose trading days the dates fit
    fetchable: bool = True  # false for what no source serves, such as compounded returns
    groups: tuple[str, ...] = ()  # the tables it came in; a universe can name one as `@group`
    timing: SeriesTiming | None = None  # declared on import, for a series of the user's own
    format_version: int = FORMAT_VERSION

    @property
    def imported(self) -> bool:
        return self.source.startswith(FILE_SOURCE)


@dataclass(frozen=True)
class Dataset:
    """One symbol's rows, oldest first, one for each date.

    `close` is always there and never NaN. Prices may also have `open`, `high`, `low`, `volume`,
    `adj_close`, `dividend`, `split`, `traded_value` and `market_cap`. Prices and dividends are
    adjusted for every split in `split` (new shares for each old one on the ex-date, else 1), and
    `adj_close` for dividends too.
    """

    info: DatasetInfo
    days: Days
    columns: dict[str, Floats]

    @property
    def first_day(self) -> date:
        day: date = self.days[0].item()
        return day

    @property
    def last_day(self) -> date:
        day: date = self.days[-1].item()
        return day

    def only(self, rows: NDArray[np.bool_]) -> "Dataset":
        columns = {name: values[rows] for name, values in self.columns.items()}
        return Dataset(self.info, self.days[rows], columns)


class Store:
    """Readers need no lock, because files are replaced whole. Writers hold `lock()`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def has(self, symbol: str) -> bool:
        return self._find(symbol) is not None

    def read(self, symbol: str) -> Dataset:
        path = self._find(symbol)
        if path is None:
            stored = [unquote(path.stem) for path in self._files()]
            hint = did_you_mean(symbol, stored)
            remedy = f"{hint} {HOW_TO_GET_DATA}" if hint.endswith("?") else HOW_TO_GET_DATA
            raise DataError(f"There is no data for {symbol}.", remedy)
        info, file = _open(path)
        with file, _blaming(path):
            table = file.read(use_threads=False)
        columns = {name: table[name].to_numpy() for name in table.column_names}
        return Dataset(info, columns.pop("date").astype("datetime64[D]"), columns)

    def write(self, dataset: Dataset) -> None:
        """Replace the symbol's file, atomically."""
        metadata = {_METADATA_KEY: dataset.info.model_dump_json()}
        table = pa.table({"date": dataset.days, **dataset.columns}, metadata=metadata)
        with replacing(self._path(dataset.info.symbol)) as scratch:
            pq.write_table(
                table,
                scratch,
                use_dictionary=False,
                write_statistics=False,
                write_page_checksum=True,
            )

    def infos(self) -> list[DatasetInfo]:
        """What is stored, in order of symbol."""
        return [_open(path)[0] for path in self._files()]

    def expand(self, universe: Iterable[str]) -> tuple[str, ...]:
        """A universe's symbols in their stored letter case, with each `@group` written out."""
        symbols: list[str] = []
        for entry in universe:
            symbols += self._members(entry[1:]) if entry.startswith("@") else [self._cased(entry)]
        return tuple(dict.fromkeys(symbols))

    def revision(self) -> tuple[tuple[int, int], ...]:
        """A value that changes whenever any file does, for callers that cache what they read."""
        return tuple((stat.st_ino, stat.st_mtime_ns) for stat in map(Path.stat, self._files()))

    def lock(self) -> FileLock:
        self.folder.mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / ".lock")

    def _cased(self, symbol: str) -> str:
        path = self._path(symbol)
        return _open(path)[0].symbol if path.exists() else symbol

    def _members(self, group: str) -> list[str]:
        infos = self.infos()
        if members := [info.symbol for info in infos if group in info.groups]:
            return members
        groups = sorted({name for info in infos for name in info.groups})
        raise DataError(
            f"No table called {group} has been imported.",
            did_you_mean(group, groups) or HOW_TO_GET_DATA,
        )

    def _files(self) -> list[Path]:
        return sorted(self.folder.glob("[!.]*.parquet"))  # macOS leaves ._ files beside copies

    def _path(self, symbol: str) -> Path:
        return self.folder / f"{file_stem(symbol)}.parquet"

    def _find(self, symbol: str) -> Path | None:
        # Yahoo marks an index with a caret, which people leave out of file names.
        spellings = (symbol, symbol[1:]) if symbol.startswith("^") else (symbol,)
        return next((path for path in map(self._path, spellings) if path.exists()), None)


def _open(path: Path) -> tuple[DatasetInfo, pq.ParquetFile]:
    with _blaming(path):
        file = pq.ParquetFile(path, page_checksum_verification=True)
        info = DatasetInfo.model_validate_json(file.metadata.metadata[_METADATA_KEY])
    if info.format_version > FORMAT_VERSION:
        raise DataError(f"{path} was written by a newer ketfolio.", "Upgrade to read it.")
    return info, file


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError, OSError) as error:
        raise DataError(
            f"{path} is damaged, or was written by a newer ketfolio ({type(error).__name__}).",
            "Upgrade, or delete the file and fetch or import that symbol again.",
        ) from error
