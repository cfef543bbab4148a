"""What every source shares: a timeout, a pace, bounded retries, and failures as sentences."""

from collections import deque
from collections.abc import Callable, Mapping
from datetime import date, datetime
from typing import Any, Protocol, TypeVar

import requests
import tenacity

from config.data import DataSettings
from config.errors import SourceError
from market.clock import Clock
from market.store import Dataset

Result = TypeVar("Result")
USER_AGENT = "ketfolio"  # FRED is known to hang on clients that pose as a browser


class Source(Protocol):
    name: str

    def serves(self, symbol: str) -> bool:
        """Whether it is worth asking for this symbol."""

    def fetch(self, symbol: str, last_day: date) -> Dataset:
        """All of the symbol's history, up to `last_day` or a little past it."""


class Glitch(SourceError):
    """A bad reply, which the next request may not get."""


class Outage(Glitch):
    """No reply, or a rate limit. If it lasts, asking for other symbols is pointless."""


class Denied(SourceError):
    """The source does not accept the keys, for any symbol."""


class Caller:
    """Makes one source's requests, at most `calls` of them in any `seconds`."""

    def __init__(self, settings: DataSettings, clock: Clock, calls: int, seconds: float) -> None:
        self._settings = settings
        self._clock = clock
        self._seconds = seconds
        self._recent: deque[datetime] = deque(maxlen=calls)
        self.session = requests.Session()

    def call(self, request: Callable[[], Result]) -> Result:
        return tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(Glitch),
            stop=tenacity.stop_after_attempt(self._settings.attempts),
            wait=tenacity.wait_exponential(multiplier=2, max=30),
            sleep=self._clock.sleep,
            before=lambda _: self._keep_pace(),
            reraise=True,
        )(request)

    def get(self, url: str, query: Mapping[str, Any], read: Callable[[str], Result]) -> Result:
        """`read` the reply's text. A reply that it cannot make sense of is asked for again."""

        def request() -> Result:
            try:
                reply = self.session.get(
                    url,
                    params=query,
                    headers={"User-Agent": USER_AGENT},
                    timeout=self._settings.timeout_seconds,
                )
            except requests.RequestException as error:
                raise unreachable(error) from None
            if not reply.ok:
                raise failure_of(reply.status_code, reply.text)
            return understood(lambda: read(reply.content.decode("utf-8-sig")))

        return self.call(request)

    def _keep_pace(self) -> None:
        if len(self._recent) == self._recent.maxlen:
            waited = (self._clock.now() - self._recent[0]).total_seconds()
            if waited < self._seconds:
                self._clock.sleep(min(self._seconds - waited, self._seconds))
        self._recent.append(self._clock.now())


def understood(read: Callable[[], Result]) -> Result:
    try:
        return read()
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise Glitch(f"sent an error page or a broken reply ({type(error).__name__})") from None


def unreachable(error: Exception) -> Outage:
    # The error's own text holds the URL, and with it FRED's key.
    return Outage(f"did not answer ({type(error).__name__})")


def failure_of(status: int, body: str) -> SourceError:
    if status == 429:
        return Outage("is limiting requests (HTTP 429)")
    if status >= 500:
        return Glitch(f"has a fault (HTTP {status})")
    if status in (401, 403) or "api_key" in body:
        return Denied(f"refused access (HTTP {status}); check any keys that it needs")
    return SourceError(f"does not know the symbol, or refused the request (HTTP {status})")
