"""Series from FRED, through its download link or, with a key, its API."""

import csv
import json
from collections.abc import Iterable, Sequence
from datetime import date

import numpy as np
from pydantic import SecretStr

from config.data import DataSettings
from market.clock import Clock
from market.sources.web import Caller
from market.store import Dataset, DatasetInfo

_CALLS_A_MINUTE = 100
_EARLIEST = "1900-01-01"  # left out, the download link may give only the years of its chart


class Fred:
    name = "fred"

    def __init__(self, settings: DataSettings, clock: Clock) -> None:
        self._urls = settings.urls
        self._caller = Caller(settings, clock, _CALLS_A_MINUTE, 60)

    def serves(self, symbol: str) -> bool:
        return symbol.isascii() and symbol.replace("_", "").isalnum()

    def fetch(self, symbol: str, last_day: date) -> Dataset:
        def read(text: str) -> Dataset:
            header, *rows = csv.reader(text.splitlines())
            if header[0].lower() not in ("observation_date", "date") or header[1:] != [symbol]:
                raise ValueError("not the series that was asked for")
            return self._series(symbol, filter(None, rows))

        query = {"id": symbol, "cosd": _EARLIEST}
        return self._caller.get(f"{self._urls.fred}/graph/fredgraph.csv", query, read)

    def _series(self, symbol: str, rows: Iterable[Sequence[str]]) -> Dataset:
        values = {day: float(value) for day, value in rows if value.strip() not in ("", ".")}
        days = sorted(values)
        info = DatasetInfo(symbol=symbol, kind="series", source=self.name)
        close = np.array([values[day] for day in days], dtype=float)
        return Dataset(info, np.array(days, dtype="datetime64[D]"), {"close": close})


class FredApi(Fred):
    name = "fred-api"

    def __init__(self, settings: DataSettings, clock: Clock, key: SecretStr) -> None:
        super().__init__(settings, clock)
        self._key = key

    def fetch(self, symbol: str, last_day: date) -> Dataset:
        rows: list[tuple[str, str]] = []

        def read_page(text: str) -> int:
            reply = json.loads(text)
            count = int(reply["count"])
            page = [(row["date"], row["value"]) for row in reply["observations"]]
            if reply["offset"] != len(rows) or (not page and len(rows) < count):
                raise ValueError("not the page that was asked for")
            self._series(symbol, page)  # so that a malformed page is asked for again
            rows.extend(page)
            return count

        url = f"{self._urls.fred_api}/fred/series/observations"
        query = {"series_id": symbol, "api_key": self._key.get_secret_value(), "file_type": "json"}
        while self._caller.get(url, query | {"offset": len(rows)}, read_page) > len(rows):
            pass
        return self._series(symbol, rows)
