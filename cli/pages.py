"""The dashboard's pages in the terminal, without what only a browser can show."""

import shutil
import sys
import textwrap
from collections.abc import Sequence

from cli.output import print_table, printable
from reports.document import Block, Code, Facts, Page, Table, Text

_WIDEST = 110


def print_page(page: Page) -> None:
    badges = "".join(f" [{badge}]" for badge in page.badges)
    print(printable(page.title + badges))
    if page.subtitle:
        print(printable(page.subtitle))
    for section in page.sections:
        if blocks := [b for b in section.blocks if isinstance(b, Text | Table | Facts | Code)]:
            title = printable(section.title)
            print(f"\n{title}\n{'-' * len(title)}" if title else "")
            print_blocks(blocks)


def print_blocks(blocks: Sequence[Block]) -> None:
    """Tables are set off by blank lines."""
    for position, block in enumerate(blocks):
        if position and not (isinstance(block, Text) and isinstance(blocks[position - 1], Text)):
            print()
        match block:
            case Text(text, tone):
                _print_wrapped("Note: " if tone == "note" else "", text)
            case Table(header, rows, right, footer, prose):
                print_table(header, [*rows, footer] if footer else rows, right, prose)
            case Facts(values):
                width = max(map(len, values), default=0) + 2
                for label, value in values.items():
                    _print_wrapped(printable(label).ljust(width), str(value))
            case Code(text):
                print(*map(printable, text.splitlines()), sep="\n")


def _print_wrapped(label: str, text: str) -> None:
    """Only for a terminal: a program that reads the output is better served by whole lines."""
    lines = [printable(text)]
    if sys.stdout.isatty():
        width = max(min(shutil.get_terminal_size().columns, _WIDEST) - len(label), 20)
        lines = textwrap.wrap(lines[0], width, break_long_words=False, break_on_hyphens=False)
    print(label + f"\n{' ' * len(label)}".join(lines))
