"""The configured sources in order, and which of them have stopped answering."""

from collections import Counter
from datetime import date
from typing import Literal

from config.data import DataSettings
from config.errors import SourceError
from config.home import Home
from config.secrets import Secrets
from market.clock import Clock
from market.sources.alpaca import Alpaca
from market.sources.fred import Fred, FredApi
from market.sources.web import Denied, Glitch, Outage, Source
from market.sources.yahoo import Yahoo
from market.store import Dataset

Wanted = Literal["prices", "series"]

_GLITCHES_IN_A_ROW = 3


class Sources:
    """For one refresh. Without it, a dead source would cost its timeouts once for each symbol."""

    def __init__(self, home: Home, settings: DataSettings, secrets: Secrets, clock: Clock) -> None:
        usable: list[Source] = [
            Yahoo(settings, clock, home.data / ".yfinance"),
            Fred(settings, clock),
        ]
        if secrets.alpaca_key_id and secrets.alpaca_secret_key:
            usable.append(Alpaca(settings, clock, secrets.alpaca_key_id, secrets.alpaca_secret_key))
        if secrets.fred_api_key:
            usable.append(FredApi(settings, clock, secrets.fred_api_key))
        by_name = {source.name: source for source in usable}
        order = {"prices": settings.price_sources, "series": settings.series_sources}
        self._order = {
            kind: [by_name[name] for name in dict.fromkeys(names) if name in by_name]
            for kind, names in order.items()
        }
        self._down: dict[str, SourceError] = {}
        self._glitches: Counter[str] = Counter()

    def of(self, kind: Wanted) -> list[Source]:
        return self._order[kind]

    def fetch(self, source: Source, symbol: str, last_day: date) -> Dataset:
        if source.name in self._down:
            raise SourceError(self._down[source.name].cause)
        try:
            data = source.fetch(symbol, last_day)
        except (Glitch, Denied) as error:
            self._glitches[source.name] += 1
            lasting = isinstance(error, Outage | Denied)
            if lasting or self._glitches[source.name] >= _GLITCHES_IN_A_ROW:
                self._down[source.name] = error
            raise
        self._glitches[source.name] = 0
        return data
