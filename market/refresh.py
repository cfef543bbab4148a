"""Bring stored symbols up to date, and say for each where its data came from or why it did not."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from config.home import Home
from config.settings import Settings
from market.clock import Clock
from market.store import Store


@dataclass(frozen=True)
class Refreshed:
    """What became of one symbol. After "failed" or "skipped" its stored data is as it was."""

    symbol: str
    status: Literal["updated", "current", "skipped", "failed"]
    source: str | None  # the source that answered
    last_day: date | None  # of what is stored now
    failures: tuple[str, ...] = ()  # one sentence for each source that failed
    notes: tuple[str, ...] = ()

    @property
    def fell_back(self) -> bool:
        return self.status != "failed" and bool(self.failures)


def refresh(
    home: Home, settings: Settings, clock: Clock, symbols: Sequence[str], series: Sequence[str] = ()
) -> list[Refreshed]:
    store = Store(home.data)
    return [
        Refreshed(name, "skipped", None, store.read(name).last_day if store.has(name) else None)
        for name in (*symbols, *series)
    ]
