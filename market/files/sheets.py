"""Open a file of any format that we read, and give its tables as columns of cells."""

import csv
import gzip
import io
import itertools
import json
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from config.errors import DataError
from market.files.cells import Cells
from market.files.date_spellings import looks_like_date
from market.files.delimited import HEAD_ROWS, decoded, read_delimited
from market.files.header import Header, find_header
from market.files.limits import MAX_CELLS, MAX_FILE_BYTES, MAX_SLOW_BYTES, check_count, check_size
from market.files.options import DecimalMark

SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".parquet", ".pq", ".xlsx", ".xlsm", ".zip", ".gz")
_DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, SyntaxError, RuntimeError)


@dataclass(frozen=True)
class Sheet:
    origin: str
    name: str  # of the file or sheet, for a symbol or group that has no other
    header: Header
    columns: list[pa.Array]
    usual_mark: DecimalMark | None = "point"  # assumed where no cell proves one

    def cells(self, column: int) -> Cells:
        values = self.columns[column]
        dated = column == self.header.date_column
        name = self.header.date_name if dated else self.header.names[column]
        return Cells(self.origin, name, values, self.header.body_start + 1 + np.arange(len(values)))


@dataclass(frozen=True)
class WordList:
    """A text file with one word a line, which may be a list of symbols."""

    origin: str
    name: str
    words: list[str]


def open_file(path: Path) -> Iterator[Sheet | WordList]:
    """The tables in a file, which is known by its first bytes. There may be none."""
    check_size(str(path), path.stat().st_size)
    try:
        with path.open("rb") as file:
            yield from _open(file, str(path), _stem(path.name), packed=False)
    except (*_DAMAGE, pa.ArrowException, csv.Error, KeyError, ValueError, OverflowError) as error:
        raise DataError(
            f"{path} is damaged or cut short ({type(error).__name__}).",
            "Download or save it again.",
        ) from error


def _open(file: IO[bytes], origin: str, name: str, packed: bool) -> Iterator[Sheet | WordList]:
    start = file.read(8)
    file.seek(0)
    if start.startswith(b"PAR1"):
        yield from _parquet(file, origin, name)
    elif start.startswith(b"PK\x03\x04") and not packed:
        yield from _archive(file, origin, name)
    elif start.startswith(b"\x1f\x8b") and not packed:
        content = gzip.GzipFile(fileobj=file).read(MAX_FILE_BYTES + 1)
        check_size(origin, len(content))
        yield from _open(io.BytesIO(content), origin, name, packed=True)
    elif start.startswith(b"\xd0\xcf\x11\xe0"):
        raise DataError(f"{origin} is an old or locked Excel file.", "Save it as xlsx or CSV.")
    else:
        yield from _text(decoded(file.read()), origin, name)


def _text(text: bytes, origin: str, name: str) -> list[Sheet | WordList]:
    start = text[:200].lstrip().lower()
    if start.startswith((b"<!doctype", b"<html", b"<?xml")):
        raise DataError(f"{origin} is a web page, not a table.", "Download it again as CSV.")
    if start.startswith((b"{", b"[{", b"[\n", b"[\r", b"[ ")):
        check_size(origin, len(text), MAX_SLOW_BYTES)
        return list(_from_grid(_json_grid(json.loads(text)), origin, name))
    if table := read_delimited(text, origin):
        header, columns, separator = table
        return [Sheet(origin, name, header, columns, "point" if separator == "," else None)]
    lines = [line.strip(' \t",;') for line in text[:100_000].decode(errors="ignore").splitlines()]
    words = [line for line in lines if line and not line.startswith("#")]
    return [WordList(origin, name, words)] if words and max(map(len, words)) <= 80 else []


def _archive(file: IO[bytes], origin: str, name: str) -> Iterator[Sheet | WordList]:
    archive = zipfile.ZipFile(file)
    check_size(origin, sum(member.file_size for member in archive.infolist()))
    if "xl/workbook.xml" in archive.namelist():
        check_size(origin, file.seek(0, io.SEEK_END), MAX_SLOW_BYTES)
        yield from _workbook(file, origin, name)
        return
    for member in map(PurePath, archive.namelist()):
        if member.suffix.lower() in SUFFIXES and not member.name.startswith("."):
            content = io.BytesIO(archive.read(member.as_posix()))
            yield from _open(content, f"{origin}/{member}", _stem(member.name), packed=True)


def _workbook(file: IO[bytes], origin: str, name: str) -> list[Sheet]:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        grids = {}
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs write wrong ones
            grids[sheet.title] = _unpacked(list(sheet.values))
    tables = [title for title, grid in grids.items() if find_header(_head(grid))]
    return [
        sheet
        for title in tables
        for sheet in _from_grid(
            grids[title], f"{origin}, sheet {title}", title if len(tables) > 1 else name
        )
    ]


def _unpacked(grid: list[Any]) -> list[Any]:
    """A spreadsheet that expects semicolons opens a CSV file with each line in one cell."""
    if any(len(row) > 1 for row in grid):
        return grid
    return [next(csv.reader([_as_text(row[0]) if row else ""]), []) for row in grid]


def _parquet(file: IO[bytes], origin: str, name: str) -> Iterator[Sheet]:
    parquet = pq.ParquetFile(file)
    n_cells = parquet.metadata.num_rows * parquet.metadata.num_columns
    check_count(origin, n_cells, MAX_CELLS, "cells")
    table = parquet.read()
    names = ["" if name.startswith("__index") else name for name in table.column_names]
    columns = [_plain(column.combine_chunks()) for column in table.columns]
    first_rows = zip(*(column[:3].to_pylist() for column in columns), strict=True)
    if header := find_header(_head([names, *first_rows])):
        yield Sheet(origin, name, header, [values[header.body_start - 1 :] for values in columns])


def _plain(values: pa.Array) -> pa.Array:
    values = values.dictionary_decode() if pa.types.is_dictionary(values.type) else values
    is_text = values.type in (pa.large_string(), pa.string_view(), pa.binary())
    return values.cast(pa.string()) if is_text else values


def _json_grid(value: Any) -> list[Any]:
    """The first records in a list or by date, or rows under `fields`, however nested."""
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        names = list(dict.fromkeys(itertools.chain(*value)))
        return [names, *([item.get(name) for name in names] for item in value)]
    if not isinstance(value, dict):
        return []
    if value and all(looks_like_date(key) and isinstance(value[key], dict) for key in value):
        return _json_grid([{"date": day} | row for day, row in value.items()])
    if isinstance(value.get("fields"), list) and isinstance(value.get("data"), list):
        rows = [row for row in value["data"] if isinstance(row, list)]
        return [[value.get("title")], value["fields"], *rows]
    return next(filter(None, map(_json_grid, value.values())), [])


def _from_grid(grid: list[Any], origin: str, name: str) -> Iterator[Sheet]:
    if header := find_header(_head(grid)):
        body, width = grid[header.body_start :], len(header.names)
        check_count(origin, len(body) * width, MAX_CELLS, "cells")
        columns = [[row[n] if n < len(row) else None for row in body] for n in range(width)]
        yield Sheet(origin, name, header, list(map(_as_array, columns)))


def _as_array(cells: list[Any]) -> pa.Array:
    if set(map(type, cells)) <= {int, float, type(None)}:
        return pa.array([cell if cell is None else float(cell) for cell in cells], pa.float64())
    return pa.array(map(_as_text, cells), pa.string(), size=len(cells))


def _head(grid: list[Any]) -> list[list[str]]:
    return [list(map(_as_text, row)) for row in grid[:HEAD_ROWS]]


def _as_text(cell: object) -> str:
    return "" if cell is None else str(cell)


def _stem(file_name: str) -> str:
    """`BRK.B.csv.gz` gives `BRK.B`."""
    path = PurePath(file_name)
    return _stem(path.stem) if path.suffix.lower() in (*SUFFIXES, ".xls") else file_name.strip()
