"""The HTTP side of the stand-in: keys, the rate limit, and faults on the way there and back."""

import json
import threading
from collections import deque
from dataclasses import dataclass
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.kit.alpaca.account import Account
from tests.kit.alpaca.api import answer
from tests.kit.alpaca.orders import BAD_PARAMETER, Refusal

_HTML = "<html><body><h1>Bad gateway</h1></body></html>"


@dataclass
class _Fault:
    request: str
    reply: object
    after_effect: bool
    times: float
    skip: int


class FakeAlpaca:
    """Use as a context manager. `price(symbol, moment)` gives the price as traded."""

    def __init__(self, clock, price, *, cash=100_000, multiplier=1, calls_a_minute=200):
        self._new_account = lambda: Account(clock, price, cash, multiplier)
        self.account = self._new_account()
        self.clock = clock
        self.calls_a_minute = calls_a_minute  # by the passed clock; None for no limit
        self.requests = []  # every request so far, as "POST /v2/orders"
        self.faults = []
        self.lock = threading.RLock()  # hold it to touch the account while a client is running
        self._recent = deque()
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self._server.handle_error = lambda *_: None  # clients are killed on purpose
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def keys(self):
        """The environment variables that open the account."""
        return {
            "APCA_API_KEY_ID": self.account.key_id,
            "APCA_API_SECRET_KEY": self.account.secret_key,
        }

    def fail(self, request, reply, *, after_effect=False, times=1, skip=0):
        """Spoil the reply to requests that start with `request`, such as "POST /v2/orders".

        `reply` is an HTTP status (a 5xx comes as HTML), a Refusal, "drop" (hang up), "silence"
        (never answer), "empty" or "html" (a 200 without JSON), or a function that is given the
        true JSON and returns what to send. With `after_effect` the request is carried out first.
        """
        self.faults.append(_Fault(request, reply, after_effect or callable(reply), times, skip))

    def misreport_equity(self, equity, times=1):
        false = dict.fromkeys(("equity", "portfolio_value"), str(equity))
        self.fail("GET /v2/account", lambda true: true | false, times=times)

    def reset_account(self):
        """A new account without history, which the old keys no longer open."""
        self.account = self._new_account()

    def respond(self, method, target, headers, body):
        """A status, headers and text, or else "drop" or "silence"."""
        path, query = urlsplit(target)[2:4]
        with self.lock:
            self.requests.append(f"{method} {path}")
            fault = self._take_fault(f"{method} {path}")
            if fault and not fault.after_effect:
                return self._spoiled(fault.reply)
            try:
                self._admit(headers)
                result = answer(self.account, method, unquote(path), dict(parse_qsl(query)), body)
            except Refusal as refusal:
                return self._spoiled(
                    fault.reply if fault and not callable(fault.reply) else refusal
                )
            if fault and not callable(fault.reply):
                self.account.catch_up()
                return self._spoiled(fault.reply)
            result = fault.reply(result) if fault else result
            return (204, {}, "") if result is None else (200, {}, json.dumps(result))

    def _take_fault(self, request):
        for fault in self.faults:
            if request.startswith(fault.request):
                if fault.skip:
                    fault.skip -= 1
                    continue
                fault.times -= 1
                if not fault.times:
                    self.faults.remove(fault)
                return fault
        return None

    def _admit(self, headers):
        given = headers["APCA-API-KEY-ID"], headers["APCA-API-SECRET-KEY"]
        if given != (self.account.key_id, self.account.secret_key):
            raise Refusal(401, None, "unauthorized.")
        if self.calls_a_minute is None:
            return
        now = self.clock.now()
        while self._recent and not now - timedelta(minutes=1) < self._recent[0] <= now:
            self._recent.popleft()
        if len(self._recent) >= self.calls_a_minute:
            raise Refusal(429, None, "too many requests.")
        self._recent.append(now)

    def _spoiled(self, reply):
        if reply in ("drop", "silence"):
            return reply
        if reply in ("empty", "html"):
            return 200, {"Content-Type": "text/html"}, _HTML if reply == "html" else ""
        if isinstance(reply, int):
            if reply >= 500:
                return reply, {"Content-Type": "text/html"}, _HTML
            reply = Refusal(reply, BAD_PARAMETER if reply == 422 else None, "request refused")
        headers = {}
        if reply.status == 429:
            headers = {
                "X-RateLimit-Limit": self.calls_a_minute or 200,
                "X-RateLimit-Remaining": 0,
                "X-RateLimit-Reset": int(self.clock.now().timestamp()) + 60,
            }
        body = {key: value for key, value in reply.body.items() if value is not None}
        return reply.status, headers, json.dumps(body)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _serve(self):
        fake = self.server.fake
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        reply = fake.respond(self.command, self.path, self.headers, body)
        if reply == "silence":
            self.rfile.read(1)  # returns when the client gives up
        if isinstance(reply, str) or fake._closing.is_set():
            self.close_connection = True
            return
        status, headers, text = reply
        self.send_response(status)
        standard = {"Content-Type": "application/json", "Content-Length": len(text.encode())}
        for name, value in (standard | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST = do_DELETE = _serve

    def log_message(self, *_):
        pass
