"""Column types that SQLite lacks. Each is stored as text, so nothing is rounded."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import NamedTuple

from sqlalchemy import Dialect, Text, TypeDecorator

from bot.ledger.money import cents


class Holding(NamedTuple):
    """Shares and their latest price, both as traded."""

    qty: Decimal
    price: Decimal
    priced_on: date

    @property
    def value(self) -> Decimal:
        return cents(self.qty * self.price)


class Exact(TypeDecorator[Decimal]):
    """A Decimal. Add these up in Python: SQL would turn them into floats."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Decimal | None, dialect: Dialect) -> str | None:
        return None if value is None else f"{value:f}"

    def process_result_value(self, value: str | None, dialect: Dialect) -> Decimal | None:
        return None if value is None else Decimal(value)


class Moment(TypeDecorator[datetime]):
    """A zoned datetime, kept in UTC at a fixed width so that it sorts as text."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> str | None:
        return None if value is None else value.astimezone(UTC).isoformat(timespec="microseconds")

    def process_result_value(self, value: str | None, dialect: Dialect) -> datetime | None:
        return None if value is None else datetime.fromisoformat(value)


class Holdings(TypeDecorator[dict[str, Holding]]):
    """Holdings by symbol, as a JSON object of `[qty, price, priced_on]`."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: dict[str, Holding] | None, dialect: Dialect) -> str:
        texts = {symbol: list(map(str, holding)) for symbol, holding in (value or {}).items()}
        return json.dumps(texts, separators=(",", ":"))

    def process_result_value(self, value: str | None, dialect: Dialect) -> dict[str, Holding]:
        return {
            symbol: Holding(Decimal(qty), Decimal(price), date.fromisoformat(day))
            for symbol, (qty, price, day) in json.loads(value or "{}").items()
        }
