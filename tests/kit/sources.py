"""One loopback server that stands in for Yahoo, FRED, Alpaca's market data and TWSE."""

import json
import threading
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import numpy as np

from market.calendar import Calendar
from tests.kit.market import SERIES_LEVELS

KEYS = {
    "APCA_API_KEY_ID": "stand-in-key-id",
    "APCA_API_SECRET_KEY": "stand-in-secret",
    "FRED_API_KEY": "standinfredkey0123456789abcdef01",
}
YAHOO, FRED, FRED_API, TWSE = "/v8/finance", "/graph", "/fred/series", "/rwd"
BARS, ACTIONS = "/v2/stocks/bars", "/v1/corporate-actions"
_NEW_YORK = Calendar()
# As the table of indices and the table of traded value each name them. The last is a sum.
_SECTORS = [("水泥", "水泥"), ("半導體", "半導體"), ("航運", "航運業"), ("電子工業", "電子")]


@dataclass
class Fund:
    """Prices and dividends as traded. Change them to change what both price sources send."""

    days: np.ndarray
    close: np.ndarray
    dividends: dict = field(default_factory=dict)
    splits: dict = field(default_factory=dict)

    def split(self, day, ratio):
        self.close = np.where(self.days >= np.datetime64(day), self.close / ratio, self.close)
        self.splits[day] = ratio

    def on(self, day):
        return self.close[self.days == np.datetime64(day)].item()

    def divisors(self, today):
        divisors = np.ones(len(self.days))
        for day, ratio in self.splits.items():
            divisors[self.days < np.datetime64(day)] *= ratio if day <= today else 1
        return divisors


class FakeSources:
    """Use as a context manager. It serves made-up history as it stands at `clock.now()`."""

    def __init__(self, clock, first=date(2023, 1, 3)):
        self.clock, self.first = clock, first
        self.requests = []  # (moment, path, query)
        self.unknown = set()
        self.series_from = {}  # FRED serves only the last years of some series
        self.typhoons = set()
        self.page_rows = 10_000
        self._funds, self._faults = {}, []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self._server.handle_error = lambda *_: None
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def configure(self, home, data="", top="", keys=False):
        """Point every source of the home here. `data` and `top` are further lines of TOML."""
        names = ("yahoo", "alpaca", "fred", "fred_api", "twse")
        urls = "".join(f'{name} = "{self.url}"\n' for name in names)
        home.root.mkdir(parents=True, exist_ok=True)
        home.settings_file.write_text(
            f"{top}\n[data]\noffline = false\n{data}\n[data.urls]\n{urls}"
        )
        if keys:
            (home.root / "secrets.env").write_text("".join(f"{k}={v}\n" for k, v in KEYS.items()))

    def fund(self, symbol):
        if symbol not in self._funds:
            days = _NEW_YORK.trading_days(self.first, self._today + timedelta(400))
            steps = np.random.default_rng(list(symbol.encode())).normal(3e-4, 0.01, len(days))
            self._funds[symbol] = Fund(days, (100 * np.exp(np.cumsum(steps))).round(2))
        return self._funds[symbol]

    def fail(self, path, reply, times=np.inf, skip=0):
        """`reply` is a status, "html", "empty", "drop", "silence", or a change to the true body."""
        self._faults.append({"path": path, "reply": reply, "times": times, "skip": skip})

    def mend(self):
        self._faults.clear()

    def calls(self, path):
        return [request for request in self.requests if request[1].startswith(path)]

    def respond(self, path, query, headers):
        self.requests.append((self.clock.now(), path, query))
        reply = self._take_fault(path)
        if reply in ("drop", "silence"):
            return reply
        if reply is not None and not callable(reply):
            page = "" if reply == "empty" else "<html><body>Something went wrong</body></html>"
            return reply if isinstance(reply, int) else 200, page
        status, body = self._answer(path, query, headers)
        body = reply(body) or body if reply else body
        return status, body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)

    @property
    def _today(self):
        return self.clock.now().astimezone(_NEW_YORK.zone).date()

    def _take_fault(self, path):
        for fault in self._faults:
            if path.startswith(fault["path"]) and fault["times"]:
                fault["skip"] -= 1
                if fault["skip"] < 0:
                    fault["times"] -= 1
                    return fault["reply"]
        return None

    def _answer(self, path, query, headers):
        if path in (BARS, ACTIONS):
            if any(headers[name.replace("_", "-")] != KEYS[name] for name in list(KEYS)[:2]):
                return 403, {"message": "forbidden."}
            return self._bars(query) if path == BARS else self._actions(query)
        for start, answer in (
            (YAHOO, self._chart),
            (FRED, self._csv),
            (FRED_API, self._observations),
            (TWSE, self._twse),
        ):
            if path.startswith(start):
                return answer(path.rpartition("/")[2], query)
        return (200, "crumb") if path.endswith("getcrumb") else (404, "<html>Not found</html>")

    def _opened(self, fund):
        """Which bars exist: today's does, unfinished, from the open."""
        today = self._today
        early = _NEW_YORK.is_trading_day(today) and self.clock.now() < _NEW_YORK.open_at(today)
        return fund.days <= np.datetime64(today) - int(early)

    def _chart(self, symbol, query):
        if symbol in self.unknown:
            error = {"code": "Not Found", "description": "No data found, symbol may be delisted"}
            return 404, {"chart": {"result": None, "error": error}}
        fund = self.fund(symbol)
        rows = np.flatnonzero(self._opened(fund))[-1 if "range" in query else 0 :]
        divisors = fund.divisors(self._today)
        close = (fund.close / divisors)[rows].tolist()
        stamps = (fund.days.astype("datetime64[s]").astype(int) + 52_200).tolist()
        at = {day: row for row, day in zip(rows.tolist(), fund.days[rows].tolist(), strict=True)}
        events = {
            "dividends": {
                stamps[at[day]]: {"amount": paid / divisors[at[day]], "date": stamps[at[day]]}
                for day, paid in fund.dividends.items()
                if day in at
            },
            "splits": {
                stamps[at[day]]: {
                    "date": stamps[at[day]],
                    "numerator": ratio,
                    "denominator": 1,
                    "splitRatio": f"{ratio}:1",
                }
                for day, ratio in fund.splits.items()
                if day in at
            },
        }
        quote = {name: list(close) for name in ("open", "high", "low", "close")}
        result = {
            "meta": {
                "currency": "USD",
                "symbol": symbol,
                "instrumentType": "ETF",
                "exchangeTimezoneName": "America/New_York",
            },
            "timestamp": [stamps[row] for row in rows],
            "events": {name: listed for name, listed in events.items() if listed},
            "indicators": {
                "quote": [quote | {"volume": (1e6 * divisors[rows]).astype(int).tolist()}],
                "adjclose": [{"adjclose": list(close)}],
            },
        }
        return 200, {"chart": {"result": [result], "error": None}}

    def _page(self, rows, query):
        start = int(query.get("page_token", 0))
        stop = start + min(self.page_rows, int(query["limit"]))
        return rows[start:stop], str(stop) if stop < len(rows) else None

    def _bars(self, query):
        end = datetime.fromisoformat(query["end"])
        if query.get("feed", "sip") == "sip" and end > self.clock.now() - timedelta(minutes=15):
            return 403, {"message": "subscription does not permit querying recent SIP data"}
        symbol, fund = query["symbols"], self.fund(query["symbols"])
        raw = query.get("adjustment", "raw") == "raw"
        close = fund.close if raw else fund.close / fund.divisors(self._today)
        keep = self._opened(fund) & (fund.days <= np.datetime64(end.astimezone(UTC).date()))
        bars = [
            {"t": f"{day}T05:00:00Z", "v": 1e6, "n": 9} | dict.fromkeys(["vw", *"ohlc"], price)
            for day, price in zip(fund.days[keep].tolist(), close[keep].tolist(), strict=True)
        ]
        bars, token = self._page([] if symbol in self.unknown else bars, query)
        return 200, {"bars": {symbol: bars} if bars else {}, "next_page_token": token}

    def _actions(self, query):
        fund = self.fund(query["symbols"])
        rows = [("cash_dividends", day, {"rate": paid}) for day, paid in fund.dividends.items()]
        for day, ratio in fund.splits.items():
            kind = "forward_splits" if ratio > 1 else "reverse_splits"
            rows.append((kind, day, {"new_rate": ratio, "old_rate": 1}))
        rows, token = self._page(rows, query)
        by_kind = {}
        for kind, day, row in rows:
            common = {"id": f"{kind}{day}", "symbol": query["symbols"], "ex_date": str(day)}
            by_kind.setdefault(kind, []).append(common | row)
        return 200, {"corporate_actions": by_kind, "next_page_token": token}

    def _values(self, name, missing):
        days = np.arange(np.datetime64(self.first) - 60, np.datetime64(self._today))
        months = days.astype("datetime64[M]")
        ended = (days == months) & (months < months[-1])
        days = days[ended if name == "FEDFUNDS" else np.is_busday(days)]
        steps = np.random.default_rng(list(name.encode())).normal(0, 0.01, len(days))
        values = SERIES_LEVELS.get(name, 1.0) * np.exp(np.cumsum(steps))
        return [
            (str(day), missing if (day.month, day.day) == (12, 25) else f"{value:.2f}")
            for day, value in zip(days.tolist(), values, strict=True)
            if day >= self.series_from.get(name, date.min)
        ]

    def _csv(self, _, query):
        if query["id"] in self.unknown:
            return 404, "<html>Page not found</html>"
        rows = [("observation_date", query["id"]), *self._values(query["id"], "")]
        return 200, "".join(f"{day},{value}\n" for day, value in rows)

    def _observations(self, _, query):
        if query["api_key"] != KEYS["FRED_API_KEY"]:
            message = "Bad Request.  The value for variable api_key is not registered."
            return 400, {"error_code": 400, "error_message": message}
        rows, offset = self._values(query["series_id"], "."), int(query.get("offset", 0))
        page = [{"date": day, "value": value} for day, value in rows[offset:][: self.page_rows]]
        return 200, {"count": len(rows), "offset": offset, "observations": page}

    def _twse(self, report, query):
        day = date.fromisoformat(query["date"])
        if day in self.typhoons:
            return 200, {"stat": "很抱歉\uff0c沒有符合條件的資料!", "total": 0}
        reply = {"stat": "OK", "date": query["date"]}
        if report == "BFIAMU":
            data = [[f"{name}類指數    ", "9", f"{day.day * 10**9:,}"] for _, name in _SECTORS]
            return 200, reply | {"fields": ["分類指數名稱", "成交股數", "成交金額"], "data": data}
        tables = [
            {
                "title": f"{title}(臺灣證券交易所)",
                "fields": ["指數", "收盤指數"],
                "data": [[name + suffix, f"{base + day.day:,.2f}"] for name, _ in _SECTORS],
            }
            for title, suffix, base in (
                ("價格指數", "類指數", 500),
                ("報酬指數", "類報酬指數", 1000),
            )
        ]
        return 200, reply | {"tables": [*tables, {}]}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path, query = urlsplit(self.path)[2:4]
        reply = self.server.fake.respond(unquote(path), dict(parse_qsl(query)), self.headers)
        if reply == "silence":
            self.rfile.read(1)  # returns when the client gives up
        if not isinstance(reply, str):
            body = reply[1].encode()
            self.send_response(reply[0])
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass
