"""Daily bars, dividends and splits from Yahoo Finance, through yfinance."""

import logging
import re
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import numpy as np
import requests

from config.data import DataSettings
from config.errors import SourceError
from market.clock import Clock
from market.sources.web import Caller, Glitch, Outage, unreachable
from market.store import Dataset, DatasetInfo
from market.symbols import is_ticker

if TYPE_CHECKING:
    import pandas as pd

_CALLS_A_MINUTE = 120  # Yahoo publishes no limit
_EARLIEST = date(1970, 1, 2)
_COLUMNS = {"open": "Open", "high": "High", "low": "Low", "close": "Close", "volume": "Volume"}


class Yahoo:
    name = "yahoo"

    def __init__(self, settings: DataSettings, clock: Clock, cache_folder: Path) -> None:
        self._settings = settings
        self._clock = clock
        self._caller = Caller(settings, clock, _CALLS_A_MINUTE, 60)
        self._cache_folder = cache_folder
        self._session = _Rerouted(settings.urls.yahoo) if settings.urls.yahoo else None

    def serves(self, symbol: str) -> bool:
        return is_ticker(symbol)

    def fetch(self, symbol: str, last_day: date) -> Dataset:
        return self._caller.call(lambda: bars_of(symbol, self._history(yahoo_ticker(symbol))))

    def _history(self, ticker: str) -> "pd.DataFrame":
        import yfinance
        from yfinance.exceptions import YFRateLimitError, YFTickerMissingError

        yfinance.config.debug.hide_exceptions = False  # else a failure is an empty frame
        yfinance.set_tz_cache_location(str(self._cache_folder))
        logging.getLogger("yfinance").setLevel(logging.CRITICAL)  # we report its failures
        client = yfinance.Ticker(ticker, session=self._session)
        # It remembers replies, bad ones too, which would defeat a retry.
        yfinance.data.YfData.cache_get.cache_clear()
        try:
            # Up to the present: a split that took effect today has already rescaled the past.
            frame: pd.DataFrame = client.history(
                start=_EARLIEST.isoformat(),
                end=(self._clock.now().date() + timedelta(2)).isoformat(),
                auto_adjust=False,
                timeout=self._settings.timeout_seconds,
            )
        except YFRateLimitError:
            raise Outage("is limiting requests (HTTP 429)") from None
        except YFTickerMissingError:
            raise SourceError(f"has no prices for {ticker}") from None
        except Exception as error:  # whatever an unofficial client raises when Yahoo changes
            if isinstance(error, OSError) and not isinstance(error, ValueError):
                raise unreachable(error) from None
            raise Glitch(f"sent an error page or a broken reply ({type(error).__name__})") from None
        return frame


def yahoo_ticker(symbol: str) -> str:
    """Yahoo writes a share class with a dash, and Taiwan's stock codes with a suffix."""
    if re.fullmatch(r"\d{4,6}[A-Z]?", symbol):
        return f"{symbol}.TW"
    return re.sub(r"\.([AB])$", r"-\1", symbol)


def bars_of(symbol: str, frame: "pd.DataFrame") -> Dataset:
    """From `Ticker.history` without `auto_adjust`, whose prices are adjusted for splits only."""
    if frame.empty or not {*_COLUMNS.values(), "Dividends", "Stock Splits"} <= set(frame.columns):
        raise Glitch("sent no prices")
    columns = {name: frame[theirs].to_numpy(float) for name, theirs in _COLUMNS.items()}
    splits = frame["Stock Splits"].to_numpy(float)
    # Yahoo sometimes counts a fund's capital gains among its dividends as well.
    paid = frame.filter(["Dividends", "Capital Gains"]).max(axis=1).to_numpy(float)
    columns |= {"dividend": np.nan_to_num(paid), "split": np.where(splits > 0, splits, 1.0)}
    days = frame.tz_localize(None).index.to_numpy("datetime64[D]")
    info = DatasetInfo(symbol=symbol, kind="prices", source=Yahoo.name, adjusted="splits")
    return Dataset(info, days, columns)


class _Rerouted(requests.Session):
    """yfinance has no setting for its hosts, but sends every request through a given session."""

    def __init__(self, address: str) -> None:
        super().__init__()
        self._address = urlsplit(address)

    def request(self, method: Any, url: Any, *args: Any, **kwargs: Any) -> requests.Response:
        parts = urlsplit(url)._replace(scheme=self._address.scheme, netloc=self._address.netloc)
        return super().request(method, parts.geturl(), *args, **kwargs)
