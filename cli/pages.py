"""The dashboard's pages in the terminal, without what only a browser can show."""

from collections.abc import Sequence

from cli.output import print_table, printable
from reports.document import Block, Code, Facts, Page, Table, Text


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
            case Text(text, "note"):
                print("Note:", printable(text))
            case Text(text):
                print(printable(text))
            case Table(header, rows, right, footer):
                print_table(header, [*rows, footer] if footer else rows, right)
            case Facts(values) if values:
                first, *rest = [(label, str(value)) for label, value in values.items()]
                print_table(first, rest)
            case Code(text):
                print(*map(printable, text.splitlines()), sep="\n")
