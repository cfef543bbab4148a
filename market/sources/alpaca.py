"""Daily bars and corporate actions from Alpaca's market data API, through alpaca-py."""

import functools
import re
from collections.abc import Callable
from datetime import date, timedelta
from typing import Any

import numpy as np
import requests
from pydantic import SecretStr

from config.data import DataSettings
from config.errors import SourceError
from market.adjusting import product_after, rescaled
from market.calendar import Days
from market.clock import Clock
from market.sources.web import Caller, Glitch, failure_of, understood, unreachable
from market.store import Dataset, DatasetInfo, Floats

Row = dict[str, Any]

_CALLS_A_MINUTE = 180  # of the free plan's 200
_EARLIEST = "2016-01-01"
_MOST_PAGES = 100
_BAR_KEYS = {"open": "o", "high": "h", "low": "l", "close": "c", "volume": "v"}
_ACTION_TYPES = "cash_dividend,stock_dividend,forward_split,reverse_split"
# Actions are selected by the day on which they are processed, which can be weeks after the ex-date.
_PROCESSED_WITHIN = timedelta(days=90)


class Alpaca:
    name = "alpaca"

    def __init__(
        self, settings: DataSettings, clock: Clock, key_id: SecretStr, secret_key: SecretStr
    ) -> None:
        self._settings = settings
        self._keys = key_id, secret_key
        self._caller = Caller(settings, clock, _CALLS_A_MINUTE, 60)

    def serves(self, symbol: str) -> bool:
        """US stocks and funds, and no indices."""
        return bool(re.fullmatch(r"[A-Z]{1,6}([.-][A-C])?", symbol))

    def fetch(self, symbol: str, last_day: date) -> Dataset:
        ticker = symbol.replace("-", ".")
        days, columns = self._bars(ticker, last_day, "raw")
        query = {
            "symbols": ticker,
            "types": _ACTION_TYPES,
            "start": _EARLIEST,
            "end": (last_day + _PROCESSED_WITHIN).isoformat(),
            "limit": 1000,
        }
        actions = self._pages("v1", "/corporate-actions", query, _actions_in)
        columns |= understood(lambda: _action_columns(actions, days))
        columns = rescaled(columns, product_after(columns["split"]))
        # Actions can be listed late. Alpaca's own adjusted closes then give a split away.
        adjusted_days, adjusted = self._bars(ticker, last_day, "split")
        if not np.array_equal(days, adjusted_days):
            raise Glitch("sent raw and adjusted bars for different days")
        info = DatasetInfo(symbol=symbol, kind="prices", source=self.name, adjusted="splits")
        return Dataset(info, days, columns | {"adj_close": adjusted["close"]})

    def _bars(self, ticker: str, last_day: date, adjustment: str) -> tuple[Days, dict[str, Floats]]:
        query = {
            "symbols": ticker,
            "timeframe": "1Day",
            "start": _EARLIEST,
            # After the bar's midnight stamp, and never within the free plan's last 15 minutes.
            "end": f"{last_day}T12:00:00Z",
            "adjustment": adjustment,
            "feed": self._settings.alpaca_feed,
            "limit": 10_000,
        }
        bars = self._pages("v2", "/stocks/bars", query, lambda r: (r["bars"] or {}).get(ticker))
        if not bars:
            raise SourceError(f"has no prices for {ticker}")
        return understood(lambda: _bar_columns(bars))

    def _pages(
        self, version: str, path: str, query: Row, rows_in: Callable[[Row], list[Row] | None]
    ) -> list[Row]:
        from alpaca.common.exceptions import APIError

        def page(token: str | None) -> tuple[list[Row], str | None]:
            try:
                reply = self._client.get(path, query | {"page_token": token}, api_version=version)
            except APIError as error:
                raise failure_of(error.status_code, "") from None
            except (requests.ConnectionError, requests.Timeout) as error:
                raise unreachable(error) from None
            except requests.RequestException:
                reply = None
            return understood(lambda: (list(rows_in(reply) or []), reply["next_page_token"]))

        rows: list[Row] = []
        token = None
        for _ in range(_MOST_PAGES):
            more, token = self._caller.call(functools.partial(page, token))
            rows += more
            if token is None:  # a short page is not the end
                return rows
        raise SourceError(f"sent more than {_MOST_PAGES} pages")

    @functools.cached_property
    def _client(self) -> Any:
        from alpaca.data.historical.stock import StockHistoricalDataClient

        key_id, secret_key = (key.get_secret_value() for key in self._keys)
        url = self._settings.urls.alpaca
        client: Any = StockHistoricalDataClient(key_id, secret_key, raw_data=True, url_override=url)
        # The SDK has no argument for either: it would wait for ever, and retry on the real clock.
        client._retry = 0
        client._session.request = functools.partial(
            client._session.request, timeout=self._settings.timeout_seconds
        )
        return client


def _bar_columns(bars: list[Row]) -> tuple[Days, dict[str, Floats]]:
    # A daily bar is stamped midnight in New York, which is the same date in UTC.
    stamps = np.array([bar["t"][:10] for bar in bars], dtype="datetime64[D]")
    days, rows = np.unique(stamps, return_index=True)
    values = {name: np.array([bar[key] for bar in bars], float) for name, key in _BAR_KEYS.items()}
    return days, {name: column[rows] for name, column in values.items()}


def _actions_in(reply: Row) -> list[Row]:
    by_kind = reply["corporate_actions"] or {}
    return [row | {"kind": kind} for kind, rows in by_kind.items() for row in rows or []]


def _action_columns(actions: list[Row], days: Days) -> dict[str, Floats]:
    dividend, split = np.zeros(len(days)), np.ones(len(days))
    for action in {row["id"]: row for row in actions if row.get("ex_date")}.values():
        at = int(np.searchsorted(days, np.datetime64(action["ex_date"], "D")))
        if not 0 < at < len(days):
            continue
        if action["kind"] == "cash_dividends":
            dividend[at] += float(action["rate"])
        elif action["kind"] == "stock_dividends":
            split[at] *= 1 + float(action["rate"])
        elif action["kind"] in ("forward_splits", "reverse_splits"):
            split[at] *= float(action["new_rate"]) / float(action["old_rate"])
    return {"dividend": dividend, "split": split}
