"""The stand-in is only useful if the real SDK, with its strict models, accepts what it says."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
import requests
from alpaca.common.exceptions import APIError
from alpaca.trading.client import TradingClient
from alpaca.trading.requests import GetCalendarRequest, GetOrdersRequest, MarketOrderRequest

from market.clock import SteppedClock
from tests.kit.alpaca.server import FakeAlpaca

MONDAY = datetime(2024, 11, 25, 15, tzinfo=UTC)


@pytest.fixture
def fake():
    with FakeAlpaca(SteppedClock(MONDAY), lambda symbol, _: {"SPY": 500}[symbol]) as fake:
        yield fake


@pytest.fixture
def client(fake):
    return TradingClient(*fake.keys.values(), url_override=fake.url)


def send(client, name, side="buy", qty=10):
    request = MarketOrderRequest(
        symbol="SPY", side=side, qty=qty, time_in_force="day", client_order_id=name
    )
    return client.submit_order(request)


def test_an_order_fills_and_moves_cash_and_positions(client):
    assert send(client, "a", qty=1.5).status == "pending_new"
    assert client.get_order_by_client_id("a").filled_avg_price == "500"
    assert client.get_account().cash == "99250"
    assert [position.qty for position in client.get_all_positions()] == ["1.5"]
    assert client.get_asset("SPY").fractionable
    assert client.get("/account/activities")[0]["cum_qty"] == "1.5"


def test_the_clock_knows_holidays_half_days_and_surprise_closures(fake, client):
    week = GetCalendarRequest(start=date(2024, 11, 27), end=date(2024, 11, 29))
    assert [day.close.hour for day in client.get_calendar(week)] == [16, 13]
    assert client.get_clock().is_open
    fake.account.closed_days.add(MONDAY.date())
    assert not client.get_clock().is_open
    assert send(client, "queued").status == "accepted"


def test_a_partly_filled_order_expires_at_the_close(fake, client):
    fake.account.next_orders(part=0.4, ending="expired")
    assert send(client, "a").status == "partially_filled"
    fake.clock.sleep(7 * 3600)
    order = client.get_order_by_client_id("a")
    assert (order.status, order.filled_qty) == ("expired", "4")


@pytest.mark.parametrize(
    ("name", "side", "qty", "words"),
    [
        ("first", "buy", 1, "must be unique"),
        ("b", "buy", 1000, "insufficient buying power"),
        ("b", "sell", 11, "insufficient qty available"),
        ("b", "buy", 0.1 + 0.2, "9 decimal places"),
    ],
)
def test_refusals_are_worded_as_alpaca_words_them(client, name, side, qty, words):
    send(client, "first")
    with pytest.raises(APIError, match=words):
        send(client, name, side, qty)


def test_an_order_can_be_placed_although_its_reply_is_lost(fake, client):
    fake.fail("POST /v2/orders", "drop", after_effect=True)
    with pytest.raises(requests.ConnectionError):
        send(client, "a")
    assert fake.account.positions == {"SPY": Decimal(10)}


def test_lists_stop_at_fifty_orders(fake, client):
    for _ in range(60):
        fake.account.trade_by_hand("SPY", "buy", 1)
    assert len(client.get_orders(GetOrdersRequest(status="all"))) == 50
    assert client.get_orders() == []


def test_positions_can_lag_a_fill(fake, client):
    fake.account.lag_polls = 2
    send(client, "a")
    assert [len(client.get_all_positions()) for _ in range(3)] == [0, 0, 1]


def test_a_reset_retires_the_keys(fake, client):
    fake.reset_account()
    with pytest.raises(APIError, match="unauthorized"):
        client.get_account()
