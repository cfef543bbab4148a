"""`ketfolio demo`: train, trade and report, in a home of its own."""

import shlex
from datetime import date
from typing import TYPE_CHECKING, Any, NamedTuple

import typer

from cli.options import AsJson, home_of
from cli.output import print_json, printable

if TYPE_CHECKING:
    from bot.review.reporting import Written
    from config.home import Home
    from config.progress import OnProgress
    from config.settings import Settings

app = typer.Typer()

TRAIN_UNTIL, FIRST_FILL, LAST_FILL = date(2017, 12, 29), date(2018, 1, 1), date(2022, 12, 28)
LABEL = (
    "Price-only demo data: no macro series, no opens, no interest and no dividends on the index. "
    "Twenty large stocks, picked with hindsight, stand in for sectors."
)


class DemoBook(NamedTuple):
    name: str
    title: str
    preset: str
    overrides: tuple[str, ...]


BOOKS = (
    DemoBook("index", "Quantum A3C, timing the S&P 500", "index", ()),
    DemoBook(
        "rotation",
        "Quantum PPO, holding 5 of 20 stocks that stand in for sectors",
        "sectors",
        ("rotation.members=1", "history_weeks=520"),
    ),
)


@app.command()
def demo(ctx: typer.Context, as_json: AsJson = False) -> None:
    """Train two policies, trade five unseen years and report. Needs no keys and no network."""
    from filelock import FileLock

    from cli.progress import progress_bar

    home = home_of(ctx).demo
    home.root.mkdir(parents=True, exist_ok=True)
    results = []
    with FileLock(home.root / ".demo.lock"):
        settings = _prepare(home)
        if not as_json:
            print(f"{LABEL}\nPolicies train until {TRAIN_UNTIL}, then trade what they never saw.")
        for book in BOOKS:
            with progress_bar() as on_progress:
                written = _train_and_trade(home, settings, book, on_progress)
            results.append(_show(home, book, written, as_json))
    if as_json:
        print_json({"label": LABEL, "home": home.root, "books": results})
        return
    here = printable(f"ketfolio --home {shlex.quote(str(home.root))}")
    print(f"\nLook further:\n  {here} decisions show --book index\n  {here} dashboard")


def _prepare(home: "Home") -> "Settings":
    from config.errors import SettingsError
    from config.files import replacing
    from config.settings import load_settings
    from market.demo_data import INDEX, STOCKS, store_demo_data
    from market.store import Store

    if not any(path.exists() for path in (home.settings_file, home.data, home.ledger_file)):
        with replacing(home.settings_file) as scratch:
            scratch.write_text(
                f'label = "{LABEL}"\n\n'
                f'[market]\nindex = "{INDEX}"\nuniverse = ["{STOCKS}"]\ntop = 5\ncash_rate = ""\n\n'
                "[data]\noffline = true\n",
                encoding="utf-8",
            )
    settings = load_settings(home)
    if settings.market.index != INDEX:
        raise SettingsError(
            f"{home.root} holds something other than the demo.", "Move it, or use another --home."
        )
    if not (store := Store(home.data)).has(INDEX):
        store_demo_data(store)
    return settings


def _train_and_trade(
    home: "Home", settings: "Settings", book: DemoBook, on_progress: "OnProgress"
) -> "Written":
    """Each step keeps what an earlier run finished."""
    from bot.review.reporting import write_book_report
    from bot.simulate import simulate
    from config.preset import load_preset
    from market.clock import SystemClock
    from training.home_training import train_and_save

    policy = f"demo-{book.name}"
    if not (home.policies / policy).exists():
        preset = load_preset(book.preset, settings, ("market.macro=false", *book.overrides))
        train_and_save(
            *(home, settings, preset, SystemClock()),
            name=policy,
            until=TRAIN_UNTIL,
            on_progress=on_progress,
        )
    simulate(home, settings, policy, FIRST_FILL, LAST_FILL, book.name, on_progress=on_progress)
    return write_book_report(home, settings, book.name)


def _show(home: "Home", book: DemoBook, written: "Written", as_json: bool) -> dict[str, Any]:
    from bot.ledger.database import open_ledger
    from bot.review.queries import Filter, list_decisions
    from cli.pages import print_blocks
    from reports.document import Table, Text
    from reports.record_page import result_blocks
    from reports.wording import holdings

    with open_ledger(home, create=False) as ledger, ledger.read() as db:
        last = list_decisions(db, Filter(book=book.name, last=3))
    if not as_json:
        rows = [(str(row.date), holdings(row.weights), row.summary) for row in last]
        notes = [note for note in written.notes if note != LABEL]
        blocks = [
            Table(["Last decisions", "Target", "Why"], rows),
            *result_blocks(written.comparison, written.interval, notes),
            Text(f"Report: {written.path}"),
        ]
        print(f"\n{book.title}\n{'-' * len(book.title)}")
        print_blocks(blocks)
    return {
        "book": book.name,
        "verdict": written.verdict,
        **written.comparison.as_json(),
        "last_decisions": [{"date": row.date, "weights": row.weights} for row in last],
        "report": written.path,
    }
