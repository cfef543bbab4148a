"""Checks of everything that the service will need. They store nothing and place no order."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Literal, NamedTuple

import requests

from bot.cycle.desk import Desk, open_desk
from bot.cycle.needs import needs_of, spec_of
from bot.cycle.startup import check_fit, missing_data
from bot.ledger.books import HOW_TO_ADD_A_BOOK, Book, live_books
from bot.ledger.timetable import health
from bot.service.backup import is_intact
from bot.service.delivery import TIMEOUT_SECONDS, Message, ping, send
from bot.service.lock import is_running
from config.errors import KetfolioError
from config.home import Home
from config.secrets import load_secrets, secrets_file
from market.clock import Clock
from market.coverage import coverage_of
from market.refresh import probe_sources
from market.store import HOW_TO_GET_DATA
from reports.wording import count, listed

Status = Literal["ok", "note", "failed"]
Results = Iterator[tuple[Status, str]]

LEAST_FREE_MB = 200
MOST_CLOCK_ERROR_SECONDS = 60  # the last order of a day goes out two minutes before the close
_CONTAINER_MARKS = (Path("/.dockerenv"), Path("/run/.containerenv"))


class Finding(NamedTuple):
    check: str
    status: Status
    detail: str


def examine(home: Home, clock: Clock) -> Iterator[Finding]:
    """Findings as they are made, since some wait for the network."""
    yield from _found("home", _home(home))
    try:
        with open_desk(home, clock, create=False) as desk:
            checks: dict[str, Callable[[Desk], Results]] = {
                "clock": _clock,
                "sources": _sources,
                "data": _data,
                "books": _books,
                "alpaca": _alpaca,
                "service": _service,
            }
            for name, check in checks.items():
                yield from _found(name, check(desk))
    except KetfolioError as error:  # the settings or the ledger
        yield Finding("home", "failed", str(error))
    yield from _found("messages", _messages(home))
    yield from _found("monitor", _monitor(home))


def _found(check: str, results: Results) -> Iterator[Finding]:
    try:
        for status, detail in results:
            yield Finding(check, status, detail)
    except (KetfolioError, OSError) as error:
        yield Finding(check, "failed", str(error))


def _home(home: Home) -> Results:
    folder = next(path for path in (home.root, *home.root.parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        yield "failed", f"{folder} cannot be written: {error.strerror}. Choose another --home."
        return
    free_mb = shutil.disk_usage(folder).free / 1e6
    room = f"{home.root} is writable, with {free_mb:,.0f} MB free."
    yield ("ok", room) if free_mb >= LEAST_FREE_MB else ("failed", f"{room} Make room.")
    mounted = any(path.is_mount() for path in (folder, *folder.parents)[:-1])
    if not mounted and any(mark.exists() for mark in _CONTAINER_MARKS):
        yield "note", "It is not on a volume, so it will be lost with this container."
    secrets = secrets_file(home)
    if secrets.exists() and secrets.stat().st_mode & 0o044:
        yield "note", f"Other users can read the keys. Run `chmod 600 {secrets}`."
    if home.ledger_file.exists() and not is_intact(home.ledger_file):
        yield "failed", "The ledger is damaged. Use `ketfolio restore`."


def _clock(desk: Desk) -> Results:
    """Every web server's reply carries the time."""
    if desk.settings.data.offline:
        yield "note", "Not checked, because this home is offline."
        return
    url = desk.settings.data.urls.fred
    try:
        true = parsedate_to_datetime(requests.head(url, timeout=TIMEOUT_SECONDS).headers["Date"])
    except (requests.RequestException, KeyError, ValueError):
        yield "note", f"Not checked, because {url} did not give the time."
        return
    error = desk.clock.now().timestamp() - true.timestamp()
    if abs(error) <= MOST_CLOCK_ERROR_SECONDS:
        yield "ok", f"Within a minute of {url}."
    else:
        way = "ahead of" if error > 0 else "behind"
        yield "failed", f"{abs(error) / 60:,.0f} minutes {way} {url}. Turn on network time."


def _sources(desk: Desk) -> Results:
    if desk.settings.data.offline:
        yield "note", "This home is offline, so only imported data is used."
    for source, problem in probe_sources(desk.home, desk.settings, desk.clock).items():
        yield ("failed", problem) if problem else ("ok", f"{source} answers.")


def _data(desk: Desk) -> Results:
    with desk.ledger.read() as db:
        needs = [needs_of(db, book, desk.settings) for book in live_books(db)]
    names = sorted({name for need in needs for name in (*need.symbols, *need.series)})
    if not names:
        stored = len(desk.store.infos())
        yield ("ok", f"{count(stored, 'symbol')} stored.") if stored else ("note", HOW_TO_GET_DATA)
        return
    now, store = desk.clock.now(), desk.store
    behind = [
        name
        for name in names
        if not store.has(name) or coverage_of(store.read(name), desk.settings, now).stale
    ]
    if not behind:
        yield "ok", f"Up to date: {listed(names)}."
    elif desk.settings.data.offline:
        yield "note", f"Missing or behind: {listed(behind)}. Use `ketfolio data import`."
    else:
        yield "note", f"Missing or behind: {listed(behind)}. The service fetches what it needs."


def _books(desk: Desk) -> Results:
    books = _live_books(desk)
    if not books:
        yield "note", f"There is none. {HOW_TO_ADD_A_BOOK}"
    for spec in dict.fromkeys(map(spec_of, books)):
        names = listed([book.name for book in books if spec_of(book) == spec])
        try:
            if missing_data(desk, spec) and not desk.settings.data.offline:
                desk.policy(spec)
                yield "note", f"{names}: {spec.name} loads, and has no data to be tried on yet."
            else:
                check_fit(desk, spec)
                yield "ok", f"{names}: {spec.name} loads and fits the data."
        except KetfolioError as error:
            yield "failed", f"{names}: {error}"


def _alpaca(desk: Desk) -> Results:
    books, secrets = [b for b in _live_books(desk) if b.broker == "alpaca"], load_secrets(desk.home)
    if not (books or secrets.alpaca_key_id or secrets.alpaca_secret_key):
        yield "note", "There are no keys, so books can use only the simulated broker."
        return
    account = desk.broker.account()
    if account.problem:
        yield "failed", f"The account cannot trade: {account.problem}."
    elif elsewhere := [book.name for book in books if book.account_id != account.id]:
        yield "failed", f"These keys are not for the account of {listed(elsewhere)}. Was it reset?"
    else:
        yield "ok", f"The paper account is active, with {account.cash:,.2f} in cash."


def _service(desk: Desk) -> Results:
    with desk.ledger.read() as db:
        problems = health(db, desk.clock.now()).problems
    if is_running(desk.home):
        yield "ok", "It is running."
    else:
        yield "note", "It is not running at the moment. `ketfolio run` starts it."
    for problem in problems:
        yield "note", problem


def _messages(home: Home) -> Results:
    secrets = load_secrets(home)
    if secrets.notify_urls is None:
        yield "note", "Only the log will be told. Set KETFOLIO_NOTIFY_URLS to get messages."
        return
    body = "The weekly digest and urgent failures will arrive here."
    problems = send(secrets, Message("ketfolio: a test", body))
    yield ("failed", " ".join(problems)) if problems else ("ok", "A test message was sent.")


def _monitor(home: Home) -> Results:
    secrets = load_secrets(home)
    if secrets.ping_url is None:
        yield "note", "Nobody will notice if this machine dies. Set KETFOLIO_PING_URL."
        return
    ping(secrets)
    yield "ok", "A test ping was answered."


def _live_books(desk: Desk) -> list[Book]:
    with desk.ledger.read() as db:
        return live_books(db)
