"""Bring stored symbols up to date, and say for each where its data came from or why it did not."""

import functools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from config.data import TWSE_GROUP
from config.errors import DataError
from config.home import Home
from config.progress import OnProgress
from config.secrets import load_secrets
from config.settings import Settings
from market.calendar import Calendar
from market.clock import Clock
from market.coverage import coverage_of, last_finished_day
from market.files.options import Jumps
from market.joining import Clash, join
from market.rows import same_rows
from market.sources import twse
from market.sources.chain import Sources, Wanted
from market.sources.checks import checked_bars, checked_series
from market.sources.web import Source
from market.store import Dataset, Store
from market.symbols import checked_symbol, is_ticker

_TAIWANESE = re.compile(r"\d{4,6}[A-Z]?(\.TWO?)?|\^TWII")

Status = Literal["updated", "current", "behind", "skipped", "failed"]


@dataclass(frozen=True)
class Refreshed:
    """What became of one symbol. It is "behind" if no source had its latest value."""

    symbol: str
    status: Status
    source: str | None  # the source that answered
    last_day: date | None  # of what is stored now
    failures: tuple[str, ...] = ()  # one sentence for each source that failed
    notes: tuple[str, ...] = ()

    @property
    def fell_back(self) -> bool:
        return self.status in ("updated", "current") and bool(self.failures)


def refresh(
    home: Home,
    settings: Settings,
    clock: Clock,
    symbols: Sequence[str],
    series: Sequence[str] = (),
    *,
    calendar: Calendar | None = None,
) -> list[Refreshed]:
    """Never raises for a source that fails, and leaves that symbol's stored data as it was."""
    return Refresher(home, settings, clock).run(symbols, series, calendar)


def probe_sources(home: Home, settings: Settings, clock: Clock) -> dict[str, str]:
    """What is wrong with each usable source, or "". It asks once, and stores nothing."""
    if settings.data.offline:
        return {}
    once = settings.data.model_copy(update={"attempts": 1})
    sources = Sources(home, once, load_secrets(home), clock)
    last_day = last_finished_day(Calendar(), clock.now())
    asked = [(source, "SPY") for source in sources.of("prices")]
    problems = {}
    for source, symbol in asked + [(source, "FEDFUNDS") for source in sources.of("series")]:
        try:
            days = source.fetch(symbol, last_day).days
            problems[source.name] = "" if len(days) else f"{source.name} sent no values."
        except DataError as error:
            problems[source.name] = f"{source.name} {error.cause}."
    return problems


@dataclass
class Refresher:
    home: Home
    settings: Settings
    clock: Clock
    # For `data fetch`: ask even for what is up to date, and fill in Taiwan's earlier days.
    thorough: bool = False
    replace: bool = False
    jumps: Jumps | None = None
    on_progress: OnProgress = lambda *_: None

    def __post_init__(self) -> None:
        self._store = Store(self.home.data)
        self._secrets = load_secrets(self.home)
        self._sources = Sources(self.home, self.settings.data, self._secrets, self.clock)

    def run(
        self, symbols: Iterable[str], series: Iterable[str], calendar: Calendar | None = None
    ) -> list[Refreshed]:
        wanted: dict[str, Wanted] = dict.fromkeys(symbols, "prices")
        wanted |= dict.fromkeys(series, "series")
        usual = calendar or Calendar(self.settings.market.calendar)
        sectors = [
            name for name in wanted if name.startswith(twse.PREFIX) or name == f"@{TWSE_GROUP}"
        ]
        singles = [name for name in wanted if name not in sectors]
        records = []
        for done, name in enumerate(singles, 1):
            try:
                records.append(self._one(name, wanted[name], usual))
            except DataError as error:  # a damaged file, or a name that is no symbol
                records.append(Refreshed(name, "failed", None, None, (str(error),)))
            self.on_progress("Fetching", done, len(singles))
        return records + (self._sectors(sectors) if sectors else [])

    def _one(self, symbol: str, kind: Wanted, usual: Calendar) -> Refreshed:
        stored = self._stored(checked_symbol(symbol))
        last_stored = stored.last_day if stored else None
        if reason := self._reason_to_skip(symbol, kind, stored):
            return Refreshed(symbol, "skipped", None, last_stored, notes=(reason,))
        calendar = twse.CALENDAR if _TAIWANESE.fullmatch(symbol) else usual
        if stored and stored.info.calendar:
            calendar = Calendar(stored.info.calendar)
        last_day = last_finished_day(calendar, self.clock.now())
        if kind == "prices" and not self.thorough and last_stored and last_stored >= last_day:
            return Refreshed(symbol, "current", None, last_stored)

        continued = None if self.replace else stored
        failures: list[str] = []
        best = Refreshed(symbol, "failed", None, last_stored)
        for source in self._sources.of(kind):
            if not source.serves(symbol.upper()):
                continue
            try:
                best = self._take(source, symbol, continued, calendar, last_day)
            except DataError as error:
                failures.append(self._sentence(source.name, error))
                continue
            if best.status != "behind":
                break
            failures.append(f"{source.name} has nothing after {best.last_day}.")
        if best.status == "failed" and not failures:
            failures.append("No source in the [data] settings serves it and has its keys.")
        return replace(best, failures=tuple(failures))

    def _reason_to_skip(self, symbol: str, kind: Wanted, stored: Dataset | None) -> str | None:
        if self.settings.data.offline:
            return "This home is offline."
        if symbol.upper() in map(str.upper, self.settings.data.never_fetch):
            return "It is in data.never_fetch."
        if not stored or self.replace or not stored.info.imported:
            return None
        # A sector called Steel must not be continued with whatever trades as STEEL.
        if not stored.info.fetchable or (kind == "prices" and not is_ticker(symbol)):
            return "It comes from your own file."
        return None

    def _take(
        self, source: Source, symbol: str, stored: Dataset | None, calendar: Calendar, last: date
    ) -> Refreshed:
        new = self._sources.fetch(source, symbol.upper(), last)
        notes: list[str] = []
        if new.info.kind == "series":
            new = checked_series(new, self.clock.now().date())
        else:
            new, notes = checked_bars(new, stored, calendar, last, self.jumps)
        # The download took time, in which another process may have written.
        with self._store.lock():
            old = self._stored(symbol)
            if old and not self.replace:
                joined = join(old, new, trusted=not old.info.imported)
                new, notes = joined.data, notes + joined.notes
            if old:
                kept = {"symbol": old.info.symbol, "groups": old.info.groups}
                new = replace(
                    new, info=new.info.model_copy(update=kept | {"timing": old.info.timing})
                )
            changed = not (old and same_rows(old, new))
            if changed:
                self._store.write(new)
        if new.info.kind == "series":
            behind = coverage_of(new, self.settings, self.clock.now()).stale
        else:
            behind = new.last_day < last
        status: Status = "behind" if behind else "updated" if changed else "current"
        return Refreshed(symbol, status, source.name, new.last_day, notes=tuple(notes))

    def _sectors(self, names: list[str]) -> list[Refreshed]:
        last_day = last_finished_day(twse.CALENDAR, self.clock.now())
        before = self._store.revision()
        failures: tuple[str, ...] = ()
        try:
            if not self.settings.data.offline:
                progress = functools.partial(self.on_progress, "Taiwan's sectors, days")
                source = twse.Twse(self.settings.data, self.clock)
                source.update(self._store, last_day, self.thorough, progress)
        except DataError as error:
            failures = (self._sentence(twse.Twse.name, error),)
        changed = self._store.revision() != before
        members = [info.symbol for info in self._store.infos() if TWSE_GROUP in info.groups]
        records = []
        for name in members if members and f"@{TWSE_GROUP}" in names else names:
            day = self._store.read(name).last_day if name in members else None
            status: Status = "updated" if changed else "current"
            status = "failed" if failures or not day else "behind" if day < last_day else status
            if self.settings.data.offline:
                status = "skipped"
            records.append(Refreshed(name, status, twse.Twse.name if day else None, day, failures))
        return records

    def _stored(self, symbol: str) -> Dataset | None:
        return self._store.read(symbol) if self._store.has(symbol) else None

    def _sentence(self, source: str, error: DataError) -> str:
        if isinstance(error, Clash):
            return (
                f"{source} does not match what is stored: {error.cause}. Use `data fetch SYMBOL "
                "--replace` to take its history, or list the symbol in data.never_fetch."
            )
        return self._secrets.redact(f"{source} {error.cause.rstrip('.')}. {error.remedy}".strip())
