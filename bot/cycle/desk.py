"""What every phase works with: the ledger, the clock, the data, the policies and the broker."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date

from sqlalchemy import Connection

from bot.brokers.remote import Broker
from bot.cycle.needs import needs_of, spec_of, symbols_in_use
from bot.cycle.times import calendar_of
from bot.ledger.books import Book
from bot.ledger.database import Ledger, open_ledger
from bot.ledger.journal import growth_between
from config.errors import PolicyError
from config.home import Home
from config.secrets import load_secrets
from config.settings import Settings, load_settings
from market import refresh as sources
from market.calendar import Calendar
from market.clock import Clock, SystemClock
from market.coverage import last_finished_day
from market.store import Store
from market.view import Market
from models.catalog import load_policy
from portfolio.limits import Growth
from portfolio.policy import Policy, PolicySpec, market_for
from reports.wording import listed


def connect_alpaca(desk: "Desk") -> Broker:
    from bot.brokers.alpaca import connect  # the SDK is slow to import

    return connect(desk.settings.alpaca, load_secrets(desk.home), desk.clock)


@dataclass
class Desk:
    home: Home
    settings: Settings
    ledger: Ledger
    clock: Clock
    refresh: Callable[..., Sequence[sources.Refreshed]] | None = sources.refresh
    connect: Callable[["Desk"], Broker] = connect_alpaca
    history: Market | None = None  # a simulation reads the store once, and hands it over here
    _broker: Broker | None = field(default=None, init=False)
    _policies: dict[PolicySpec, Policy] = field(default_factory=dict, init=False)
    _markets: dict[tuple[PolicySpec, tuple[str, ...]], Market] = field(
        default_factory=dict, init=False
    )
    _market_by_book: dict[int, Market] = field(default_factory=dict, init=False)
    _growth: dict[int, Growth] = field(default_factory=dict, init=False)

    @property
    def store(self) -> Store:
        return Store(self.home.data)

    @property
    def broker(self) -> Broker:
        self._broker = self._broker or self.connect(self)
        return self._broker

    def forget(self) -> None:
        """Read the data and the keys afresh."""
        self._broker = None
        self._growth.clear()
        self._markets.clear()
        self._market_by_book.clear()

    def policy(self, spec: PolicySpec) -> Policy:
        if spec not in self._policies:
            policy = load_policy(self.home, spec)
            if policy.spec != spec:
                raise PolicyError(
                    f"The policy called {spec.name} is not the one that the book was given.",
                    "Put the original back, or use `ketfolio policies promote`.",
                )
            self._policies[spec] = policy
        return self._policies[spec]

    def market(self, book: Book) -> Market:
        """All that the book reads or holds, up to the last close whose bar should be out."""
        day = last_finished_day(calendar_of(book), self.clock.now())
        if self.history is not None:
            return self.history.until(day)
        if book.id not in self._market_by_book:
            spec = spec_of(book)
            with self.ledger.read() as db:
                also = tuple(sorted(symbols_in_use(db, book) - set(spec.symbols)))
            if (spec, also) not in self._markets:
                self._markets[spec, also] = market_for(
                    spec, self.store, self.settings, until=day, also=also
                )
            self._market_by_book[book.id] = self._markets[spec, also]
        return self._market_by_book[book.id].until(day)

    def growth(self, db: Connection, book: Book, day: date) -> Growth:
        """What one unit had become at each close up to `day`. Each close is read once."""
        known = self._growth.setdefault(book.id, Growth())
        for close in growth_between(db, book.id, known.days[-1] if known.days else date.min, day):
            known.add(*close)
        return known

    def refresh_data(self, books: Iterable[Book]) -> dict[int, list[str]]:
        """Fetch what the books need. Returns, by book, each failure and fallback in words."""
        if self.refresh is None:
            return {}
        with self.ledger.read() as db:
            needs = {book.id: needs_of(db, book, self.settings) for book in books}
        troubles: dict[str, sources.Refreshed] = {}
        for code in sorted({need.calendar for need in needs.values()}):
            alike = [need for need in needs.values() if need.calendar == code]
            symbols = sorted({symbol for need in alike for symbol in need.symbols})
            series = sorted({name for need in alike for name in need.series})
            given = (self.home, self.settings, self.clock, symbols, series)
            results = self.refresh(*given, calendar=Calendar(code))
            troubles |= {result.symbol: result for result in results if result.failures}
        self._markets.clear()
        self._market_by_book.clear()
        return {
            book_id: _in_words(troubles[s] for s in (*need.symbols, *need.series) if s in troubles)
            for book_id, need in needs.items()
        }


def _in_words(troubles: Iterable[sources.Refreshed]) -> list[str]:
    """A sentence for each outcome, since an outage hits every symbol alike."""
    by_outcome: dict[str, list[sources.Refreshed]] = {}
    for one in troubles:
        outcome = f"came from {one.source}" if one.fell_back else "could not be refreshed"
        by_outcome.setdefault(outcome, []).append(one)
    return [
        f"{listed([one.symbol for one in alike], 5)} {outcome}: {' '.join(alike[0].failures)}"
        for outcome, alike in by_outcome.items()
    ]


@contextmanager
def open_desk(home: Home, clock: Clock | None = None, *, create: bool = True) -> Iterator[Desk]:
    settings = load_settings(home)
    with open_ledger(home, create=create) as ledger:
        yield Desk(home, settings, ledger, clock or SystemClock())
