"""Taiwan's sector indices and their traded value, which the exchange serves a day at a time."""

import json
import re
from collections.abc import Callable
from datetime import date
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from config.data import TWSE_GROUP, DataSettings
from config.errors import SourceError
from market.calendar import Calendar
from market.clock import Clock
from market.rows import union
from market.sources.web import Caller
from market.store import Dataset, DatasetInfo, Store

PREFIX = "TWSE:"
CALENDAR = Calendar("XTAI")
SECONDS_A_CALL = 2.5  # more than three calls in five seconds risks a ban
_DAYS_A_SAVE = 20

# The exchange's own sectors under each name that they have had, without sums such as Electronics.
_SECTORS = {
    "食品": "Food",
    "塑膠": "Plastics",
    "紡織纖維": "Textiles",
    "電機機械": "Machinery",
    "電器電纜": "Cable",
    "化學": "Chemicals",
    "生技醫療": "Biotech",
    "玻璃陶瓷": "Glass",
    "造紙": "Paper",
    "鋼鐵": "Steel",
    "橡膠": "Rubber",
    "汽車": "Autos",
    "半導體": "Semiconductors",
    "電腦及週邊設備": "Computers",
    "光電": "Optoelectronics",
    "通信網路": "Communications",
    "電子零組件": "Components",
    "電子通路": "ElecDistribution",
    "資訊服務": "ITServices",
    "其他電子": "OtherElectronics",
    "建材營造": "Construction",
    "航運": "Shipping",
    "航運業": "Shipping",
    "觀光": "Tourism",
    "觀光事業": "Tourism",
    "觀光餐旅": "Tourism",
    "金融保險": "Finance",
    "貿易百貨": "Retail",
    "油電燃氣": "Utilities",
    "綠能環保": "GreenEnergy",
    "數位雲端": "DigitalCloud",
    "運動休閒": "Sports",
    "居家生活": "Household",
    "其他": "Other",
    "水泥": "Cement",
}
_WRITTEN_LAST = f"{PREFIX}Cement"  # so a day that it has is a day that every sector has

Day = dict[str, tuple[float, float]]  # the total-return index and traded value, by symbol


class Twse:
    name = "twse"

    def __init__(self, settings: DataSettings, clock: Clock) -> None:
        self._settings = settings
        self._caller = Caller(settings, clock, 1, SECONDS_A_CALL)

    def update(
        self, store: Store, last_day: date, backfill: bool, on_progress: Callable[[int, int], None]
    ) -> None:
        """Fetch the days that the store lacks. What has arrived is kept, however this ends."""
        store.folder.mkdir(parents=True, exist_ok=True)
        try:
            # Two downloads at once would break the rate limit between them.
            lock = FileLock(store.folder / ".twse.lock", timeout=0).acquire()
        except Timeout:
            raise SourceError("is already being downloaded from, by another process") from None
        fetched: dict[date, Day] = {}
        with lock:
            wanted = self._missing_days(store, last_day, backfill)
            try:
                for done, day in enumerate(wanted):
                    on_progress(done, len(wanted))
                    if sectors := self.fetch_day(day):
                        fetched[day] = sectors
                    if len(fetched) == _DAYS_A_SAVE:
                        _save(store, fetched)
                        fetched = {}
            finally:
                _save(store, fetched)

    def fetch_day(self, day: date) -> Day:
        """Nothing for a day without trading, such as in a typhoon, or not yet published."""
        indices = self._report("MI_INDEX", day, {"type": "IND"}, _total_return_indices)
        values = indices and self._report("BFIAMU", day, {}, _traded_values)
        return {name: (indices[name], values[name]) for name in indices if name in values}

    def _missing_days(self, store: Store, last_day: date, backfill: bool) -> list[date]:
        days = CALENDAR.trading_days(self._settings.twse_from, last_day)
        if store.has(_WRITTEN_LAST):
            stored = store.read(_WRITTEN_LAST).days
            days = np.setdiff1d(days, stored) if backfill else days[days > stored[-1]]
        missing: list[date] = days.tolist()
        return missing

    def _report(
        self, name: str, day: date, query: dict[str, str], read: Callable[[Any], dict[str, float]]
    ) -> dict[str, float]:
        def checked(text: str) -> dict[str, float]:
            reply = json.loads(text)
            if "沒有符合條件" in reply["stat"]:
                return {}
            if reply["stat"] != "OK":
                raise SourceError(f"refused {day}: {reply['stat'][:100]}")
            if reply["date"] != f"{day:%Y%m%d}":
                raise ValueError("another day's report")
            if _WRITTEN_LAST not in (numbers := read(reply)):
                raise SourceError(f"has no sector table for {day}; try a later data.twse_from")
            return numbers

        url = f"{self._settings.urls.twse}/rwd/zh/afterTrading/{name}"
        return self._caller.get(
            url, {"date": f"{day:%Y%m%d}", **query, "response": "json"}, checked
        )


def _total_return_indices(reply: dict[str, Any]) -> dict[str, float]:
    tables = [table for table in reply["tables"] if "報酬指數" in table.get("title", "")]
    found = (_by_sector(table, "收盤指數").items() for table in tables)
    return {name: level for pairs in found for name, level in pairs if level > 0}


def _traded_values(reply: dict[str, Any]) -> dict[str, float]:
    return _by_sector(reply, "成交金額")


def _by_sector(table: dict[str, Any], field: str) -> dict[str, float]:
    column = table["fields"].index(field)
    numbers = {}
    for row in table["data"]:
        sector = _SECTORS.get(re.sub("類(報酬)?指數$", "", row[0].strip()))
        if sector and row[column].strip(" -"):
            numbers[PREFIX + sector] = float(row[column].replace(",", ""))
    return numbers


def _save(store: Store, fetched: dict[date, Day]) -> None:
    symbols = {symbol for sectors in fetched.values() for symbol in sectors}
    with store.lock():
        for symbol in sorted(symbols, key=lambda symbol: symbol == _WRITTEN_LAST):
            days = [day for day in fetched if symbol in fetched[day]]
            close, traded_value = np.array([fetched[day][symbol] for day in days]).T
            info = DatasetInfo(
                symbol=symbol,
                kind="prices",
                source=Twse.name,
                adjusted="splits and dividends",
                calendar=CALENDAR.code,
                groups=(TWSE_GROUP,),
            )
            columns = {"close": close.copy(), "traded_value": traded_value.copy()}
            new = Dataset(info, np.array(days, dtype="datetime64[D]"), columns)
            store.write(union(store.read(symbol), new) if store.has(symbol) else new)
