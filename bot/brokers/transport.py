"""alpaca-py's client, with a timeout, without its resending, and with errors sorted by remedy."""

from collections.abc import Callable
from typing import Any, TypeVar

import requests
from alpaca.common.exceptions import APIError
from alpaca.trading.client import TradingClient
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from bot.brokers.remote import InDoubt, Refused
from config.broker import AlpacaSettings, paper_url
from config.errors import BrokerError
from config.secrets import Secrets
from market.clock import Clock

READ_TRIES = 4
RATE_WINDOW_SECONDS = 60
NOT_FOUND_CODE = 40410000
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError)

Parsed = TypeVar("Parsed")


class NotFound(Refused):
    """Alpaca's own word that there is no such thing, which a proxy's 404 is not."""


class _TimedSession(requests.Session):
    def __init__(self, seconds: float) -> None:
        super().__init__()
        self._seconds = seconds

    def request(self, *args: Any, **options: Any) -> requests.Response:
        options["timeout"] = self._seconds
        return super().request(*args, **options)


class Transport:
    def __init__(self, settings: AlpacaSettings, secrets: Secrets, clock: Clock) -> None:
        if not (secrets.alpaca_key_id and secrets.alpaca_secret_key):
            raise BrokerError(
                "There are no Alpaca keys.",
                "Set APCA_API_KEY_ID and APCA_API_SECRET_KEY to a paper account's keys, in the "
                "environment or in secrets.env in the home folder.",
            )
        # Raw, because the SDK's strict models can fail on a reply after an order was accepted.
        self._client = TradingClient(
            secrets.alpaca_key_id.get_secret_value(),
            secrets.alpaca_secret_key.get_secret_value(),
            raw_data=True,
            url_override=paper_url(settings.url),
        )
        # Left alone, it waits for ever and posts an order up to four times. No argument helps.
        self._client._retry = 0
        self._client._session = _TimedSession(settings.timeout_seconds)
        self._redact = secrets.redact
        self._clock = clock

    def once(self, call: Callable[[Any], Parsed]) -> Parsed:
        """Run `call` on the client. A reply that it cannot parse is as good as none."""
        try:
            return call(self._client)
        except APIError as error:
            raise self._sorted(error.response) from None
        except (OSError, *_MALFORMED) as error:
            # Only the type: the text of a bad header's error would show the key.
            raise InDoubt(f"Alpaca gave no usable answer ({type(error).__name__}).") from None

    def retried(self, call: Callable[[Any], Parsed]) -> Parsed:
        """For requests that are safe to repeat."""
        retrying = Retrying(
            retry=retry_if_exception_type(InDoubt),
            stop=stop_after_attempt(READ_TRIES),
            wait=wait_exponential(),
            sleep=self._clock.sleep,
            reraise=True,
        )
        parsed: Parsed = retrying(self.once, call)
        return parsed

    def _sorted(self, response: requests.Response) -> BrokerError:
        status = response.status_code
        try:
            body = dict(response.json())
        except (ValueError, TypeError):
            body = {}
        if status == 401 or (status == 403 and "code" not in body):
            return BrokerError(
                "Alpaca refused the keys.",
                "Make new paper keys, as a reset account needs, and set APCA_API_KEY_ID and "
                "APCA_API_SECRET_KEY.",
            )
        if status == 429:
            self._wait_for_limit(response.headers.get("X-RateLimit-Reset", ""))
        if status in (408, 429) or status >= 500:
            return InDoubt(f"Alpaca answered with HTTP {status}.")
        words = self._redact(str(body.get("message", response.reason)))[:200]
        kind = NotFound if body.get("code") == NOT_FOUND_CODE else Refused
        return kind(f"Alpaca refused it (HTTP {status}): {words}")

    def _wait_for_limit(self, reset: str) -> None:
        now = self._clock.now().timestamp()
        seconds = int(reset) - now if reset.isdecimal() else RATE_WINDOW_SECONDS
        self._clock.sleep(min(max(seconds, 1), RATE_WINDOW_SECONDS))
