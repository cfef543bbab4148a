"""The parts that every page is made of. They hold plain text, which each renderer escapes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

Figure = dict[str, Any]  # a plotly figure as JSON values: see reports.charts
Tone = Literal["plain", "lead", "quiet", "note", "good", "bad"]


@dataclass(frozen=True)
class Text:
    """A paragraph, a table cell or a badge."""

    text: str
    tone: Tone = "plain"
    link: str = ""
    shade: float = 0.0  # tints a cell, from red at -1 to green at 1
    bar: float = 0.0  # draws a bar in a cell, leftward to -1 and rightward to 1

    def __str__(self) -> str:
        return self.text


Cell = str | Text


@dataclass(frozen=True)
class Table:
    """Columns from position `right` on are numbers. A long table scrolls inside the page."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    right: int = 99
    footer: Sequence[Cell] = ()
    prose: Sequence[int] = ()  # the columns whose text may wrap

    def without(self, *headers: str, blank: str = "") -> "Table":
        """Less the named columns, and those in which every cell is `blank`."""
        kept = [
            column
            for column, header in enumerate(self.header)
            if header not in headers and any(str(row[column]) != blank for row in self.rows)
        ]
        header = [self.header[column] for column in kept]
        rows = [[row[column] for column in kept] for row in self.rows]
        footer = [cell for column, cell in enumerate(self.footer) if column in kept]
        prose = [kept.index(column) for column in self.prose if column in kept]
        return Table(header, rows, sum(column < self.right for column in kept), footer, prose)


@dataclass(frozen=True)
class Facts:
    """Labelled values, one to a line."""

    values: Mapping[str, Cell]


@dataclass(frozen=True)
class Tiles:
    """A few large figures: each label has a value and a remark."""

    values: Mapping[str, tuple[Cell, str]]


@dataclass(frozen=True)
class Chart:
    figure: Figure
    title: str = ""


@dataclass(frozen=True)
class ChartChoice:
    """One chart at a time, picked by name from a menu."""

    label: str
    figures: Mapping[str, Figure]


@dataclass(frozen=True)
class Code:
    """Text whose spacing matters."""

    text: str


@dataclass(frozen=True)
class Links:
    links: Sequence[Text]


@dataclass(frozen=True)
class Filters:
    """A form that reloads a dashboard page. Each field's name has its input type and value."""

    fields: Mapping[str, tuple[str, str]]
    choices: Mapping[str, Sequence[str]]  # the fields that are menus


@dataclass(frozen=True)
class Deferred:
    """Sections that a dashboard page fetches once it is shown, because they are slow to make."""

    link: str
    meanwhile: str


Block = Text | Table | Facts | Tiles | Chart | ChartChoice | Code | Links | Filters | Deferred


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    title: str
    sections: Sequence[Section]
    subtitle: str = ""
    badges: Sequence[Text] = ()


def notes(sentences: Sequence[str]) -> list[Block]:
    """What a reader must not miss."""
    return [Text(sentence, "note") for sentence in sentences]
