"""The child process of `slow`: HOME PART NAME DAY in, gzipped HTML out."""

import gzip
import os
import sys
from datetime import date
from pathlib import Path

from bot.dashboard.slow import deferred
from bot.ledger.books import book_named
from bot.ledger.database import open_ledger
from config.errors import KetfolioError
from config.home import Home
from config.settings import load_settings
from reports.document import Section, Text
from reports.html import fragment


def sections_of(home: Home, part: str, name: str, day: date | None) -> list[Section]:
    """Each part imports only what it needs, which is most of the time that it takes."""
    if part in ("performance", "metrics"):
        return _performance(home, name) if part == "performance" else _metrics(home, name)
    if part == "analysis":
        return _analysis(home, name, day)
    from bot.review.policy_card import policy_card
    from bot.review.policy_list import list_policies, policies_table

    if part == "policy":
        return policy_card(home, load_settings(home), name).sections()
    return [Section("", [policies_table(list_policies(home))])]


def _performance(home: Home, name: str) -> list[Section]:
    from bot.review.book_record import Comparer, book_record
    from market.store import Store
    from reports.record_page import record_sections

    with open_ledger(home, create=False) as ledger, ledger.read() as db:
        record = book_record(
            db, book_named(db, name), Comparer(Store(home.data), load_settings(home))
        )
    first, *rest = record_sections(record, None)
    metrics = deferred("metrics", "Working out all the metrics", name=name)
    return [Section("Performance", first.blocks), *rest, Section("", [metrics])]


def _metrics(home: Home, name: str) -> list[Section]:
    from bot.review.book_record import Comparer
    from market.store import Store
    from reports.record_page import metrics_sections

    with open_ledger(home, create=False) as ledger, ledger.read() as db:
        compared = Comparer(Store(home.data), load_settings(home)).compare(db, book_named(db, name))
    return metrics_sections(compared.comparison, compared.comparison.judged().interval())


def _analysis(home: Home, book: str, day: date | None) -> list[Section]:
    from bot.review.analysis import analyse
    from bot.review.explanation import case_of
    from bot.review.queries import decisions_in_force

    with open_ledger(home, create=False) as ledger, ledger.read() as db:
        case = case_of(db, decisions_in_force(db, book, day)[-1])
    return analyse(home, load_settings(home), case).sections()


def main(root: str, part: str, name: str, day: str) -> None:
    try:
        sections = sections_of(
            Home(Path(root)), part, name, date.fromisoformat(day) if day else None
        )
    except KetfolioError as error:
        sections = [Section("", [Text(str(error), "note")])]
    sys.stdout.buffer.write(gzip.compress(fragment(sections).encode(), compresslevel=3))


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"  # trading comes first
    main(*sys.argv[1:])
