"""Text with separators, as columns in which every line of the file keeps its place."""

import codecs
import csv
import io
import itertools
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from config.errors import DataError
from market.files.date_spellings import looks_like_date
from market.files.header import Header, find_header
from market.files.numbers import looks_like_number

HEAD_ROWS = 100  # a table must start within these
_HEAD_BYTES = 1_000_000
_BIG5_DATE = re.compile("日(?:\u3000| )*期".encode("cp950"))


def decoded(content: bytes) -> bytes:
    """As UTF-8. Excel also saves UTF-16 and Windows-1252, and Taiwan's exchange serves Big5.

    Detectors are made for prose: in a column of prices they take a UTF-8 pound sign for Big5.
    """
    if content.isascii():
        return content
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16").encode()
    try:
        return content.decode("utf-8-sig").encode()
    except UnicodeDecodeError:
        encoding = "cp950" if _BIG5_DATE.search(content) else "cp1252"
        return content.decode(encoding, errors="replace").encode()


def read_delimited(text: bytes, origin: str) -> tuple[Header, list[pa.Array], str] | None:
    """The header, the columns below it and the separator, if there is a table."""
    lines = io.StringIO(text[:_HEAD_BYTES].decode(errors="ignore"), newline="")
    head = list(itertools.islice(lines, HEAD_ROWS))
    # A comma comes last, since files that use another separator may have commas in numbers.
    for separator in "\t;|,":
        if not any(separator in line for line in head):
            continue
        grid = [_split(line, separator) for line in head]
        if header := find_header(grid):
            start = sum(len(line.encode()) for line in head[: header.body_start])
            width = len(grid[header.body_start])
            columns = _read_body(pa.py_buffer(text)[start:], separator, width, header, origin)
            if b'"' in text:
                _check_quotes(columns, header, origin)
                _check_ending(text, header.body_start + len(columns[0]), origin)
            return header, columns, separator
    return None


def _split(line: str, separator: str) -> list[str]:
    lines = [line[: csv.field_size_limit()]]
    cells = next(csv.reader(lines, delimiter=separator, skipinitialspace=True), [])
    # A spreadsheet that expects another separator holds each line in one cell, and saves it so.
    if len(cells) == 1 and separator in cells[0] and cells[0] != lines[0]:
        return _split(cells[0], separator)
    return cells


def _read_body(
    body: pa.Buffer, separator: str, width: int, header: Header, origin: str
) -> list[pa.Array]:
    uneven: dict[int, list[str]] = {}  # lines of another width, such as notes, by position

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven[row.number - 1] = _split(row.text, separator)
        return "skip"

    names = [str(number) for number in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(body),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 24),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            ignore_empty_lines=False,
            newlines_in_values=True,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    count, named = table.num_rows + len(uneven), len(header.names)
    _check_widths(uneven, table, header, origin)
    order = np.arange(count)
    order[list(uneven)] = np.arange(table.num_rows, count)
    order[~np.isin(np.arange(count), list(uneven))] = np.arange(table.num_rows)
    even, columns = table.columns, []
    del table  # so that each column's chunks are freed as it is joined
    for n in range(named):
        chunks = even.pop(0).chunks if even else [pa.repeat("", count - len(uneven))]
        aside = pa.array([row[n] if n < len(row) else "" for row in uneven.values()], pa.string())
        column = pa.concat_arrays([*chunks, aside])
        columns.append(column.take(order) if uneven else column)
    return columns


def _check_widths(
    uneven: dict[int, list[str]], table: pa.Table, header: Header, origin: str
) -> None:
    """A dated line with too many or too few cells has its values under the wrong names."""
    named = max(n for row in header.rows for n, name in enumerate(row) if name) + 1
    named = max(named, header.date_column + 1)
    first = [column[0].as_py() for column in table.columns] if table.num_rows else []
    for position, row in itertools.chain([(0, first)], uneven.items()):
        if len(row) <= header.date_column or not looks_like_date(row[header.date_column], roc=True):
            continue
        spills = "".join(row[len(header.names) :]).strip()
        # Where many lines are short, the program that wrote them leaves out empty last cells.
        short = 1 < len(row) < min(named, len(first)) and len(uneven) < max(3, table.num_rows / 100)
        if spills or (short and (not row[-1] or looks_like_number(row[-1]))):
            raise DataError(
                f"{origin}, row {header.body_start + position + 1} has {len(row)} cells "
                f"under {named} column names.",
                "Put numbers that hold the separator in quotes, or remove the extra cells."
                if spills
                else "If the file was cut short, download it again; else complete that row.",
            )


def _check_quotes(columns: list[pa.Array], header: Header, origin: str) -> None:
    """A quote that is never closed takes the rows below it into one cell."""
    for column in columns:
        broken = np.flatnonzero(pc.match_substring(column, "\n").to_numpy(zero_copy_only=False))
        for position in broken.tolist():
            if re.search(r"\n.*\d.*[,;|\t].*\d", column[position].as_py()):
                raise DataError(
                    f"{origin}, row {header.body_start + position + 1} opens a quote that "
                    "runs on into the rows below.",
                    "Close that quote, or remove it.",
                )


def _check_ending(text: bytes, last_row: int, origin: str) -> None:
    last_line = text[max(text.rfind(b"\n"), text.rfind(b"\r")) + 1 :]
    if last_line.count(b'"') % 2 and re.search(rb'"\W*\d[\d.,]*$', last_line[-100:]):
        raise DataError(
            f"{origin}, row {last_row} is cut short in the middle of a number.",
            "Download it again, or remove that row.",
        )
