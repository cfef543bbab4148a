"""Sending orders through the real SDK to a stand-in that misbehaves."""

import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest

from bot.brokers.alpaca import connect
from bot.cycle.phases import run_phase
from bot.ledger import database
from bot.ledger.halts import EVERY_BOOK, Halt, set_halt
from config.broker import PAPER_URL, AlpacaSettings
from config.errors import BrokerError, LedgerError, SettingsError
from config.secrets import Secrets
from config.settings import load_settings
from tests.kit.alpaca.orders import Refusal
from tests.kit.world import at, day

POST = "POST /v2/orders"


@pytest.fixture
def ready(paper):
    """A book that is about to buy AAA with 10,000."""
    paper.add("a", "AAA")
    paper.run_until("03-04 09:00")
    return paper


@pytest.fixture
def switching(ready):
    """A book that is about to sell all its AAA and buy BBB."""
    ready.run_until("03-06 12:00")
    ready.switch("a", "BBB")
    ready.run_until("03-11 09:00")
    return ready


@pytest.mark.parametrize(
    "url",
    [
        "https://api.alpaca.markets",
        "http://paper-api.alpaca.markets",
        "https://paper-api.alpaca.markets.invalid",
        "https://paper-api.alpaca.markets@api.alpaca.markets",
        "http://127.0.0.1:1@api.alpaca.markets",
        "http://localhost.invalid",
    ],
)
def test_settings_refuse_every_host_but_paper_and_loopback(home, url):
    home.root.mkdir()
    home.settings_file.write_text(f'[alpaca]\nurl = "{url}"\n')
    with pytest.raises(SettingsError, match=r"alpaca\.url.*paper only"):
        load_settings(home)


def test_the_url_may_be_pasted_as_alpaca_shows_it():
    assert AlpacaSettings(url=f"{PAPER_URL}/v2/").url == PAPER_URL


def test_missing_keys_are_named(paper):
    with pytest.raises(BrokerError, match="APCA_API_KEY_ID"):
        connect(paper.desk.settings.alpaca, Secrets(), paper.clock)


@pytest.mark.parametrize("placed", [True, False])
@pytest.mark.parametrize("reply", [504, 500, 429, "drop", "silence", "empty", "html"])
def test_an_order_without_a_clear_reply_is_looked_up_and_placed_once(ready, reply, placed):
    if reply == "silence":
        ready.configure(alpaca={"timeout_seconds": 0.5})
    ready.alpaca.fail(POST, reply, after_effect=placed)
    ready.run_until("03-04 11:00")
    requests = ready.alpaca.requests
    assert requests[requests.index(POST) + 1] == "GET /v2/orders:by_client_order_id"
    assert requests.count(POST) == (1 if placed else 2)
    assert len(ready.alpaca.account.orders) == 1
    assert [order.status for order in ready.orders("a")] == ["filled"]
    ready.check()


def test_an_order_that_fills_behind_a_422_is_not_recorded_as_rejected(ready):
    ready.alpaca.fail(POST, 422, after_effect=True)
    ready.run_until("03-04 11:00")
    assert [order.status for order in ready.orders("a")] == ["filled"]
    ready.check()


def test_an_order_that_keeps_failing_goes_out_later_under_the_same_id(ready):
    ready.alpaca.fail(POST, 500, times=4)
    ready.run_until("03-04 09:36")
    (unsent,) = ready.orders("a")
    assert unsent.status == "unknown" and "did not reach Alpaca" in ready.problems()[0]
    ready.run_until("03-04 11:00")
    assert (list(ready.alpaca.account.orders), ready.problems()) == ([unsent.client_id], [])
    ready.check()


def test_a_lookup_that_fails_too_stops_everything_else(paper):
    paper.add("a", "AAA", "BBB")
    paper.alpaca.fail(POST, "drop", after_effect=True)
    paper.alpaca.fail("GET /v2/orders:by", 404)  # a proxy's, without Alpaca's code
    paper.run_until("03-04 09:36")
    assert paper.alpaca.requests.count(POST) == 1
    paper.run_until("03-04 11:00")
    assert len(paper.alpaca.account.orders) == 2
    paper.check()


@pytest.mark.parametrize("reply", ["drop", "html", 503])
def test_reads_are_retried_a_few_times_and_then_fail_by_name(paper, reply):
    paper.alpaca.fail("GET /v2/clock", reply, times=3)
    assert paper.desk.broker.hours().is_open
    paper.alpaca.fail("GET /v2/clock", reply, times=99)
    with pytest.raises(BrokerError, match="Alpaca"):
        paper.desk.broker.hours()
    assert len(paper.alpaca.requests) == 8


def test_the_rate_limit_is_waited_out(paper):
    paper.alpaca.calls_a_minute = 5
    paper.add("a", "AAA", "BBB", "CCC")
    paper.run_until("03-04 09:36")
    assert [order.status for order in paper.orders("a")] == ["filled"] * 3
    assert paper.problems() == []


def test_refused_keys_fail_the_phase_and_never_show(ready):
    keys = list(ready.alpaca.keys.values())
    ready.alpaca.fail(POST, Refusal(403, 1, f"no such key {keys[1]}"))
    ready.run_until("03-04 11:00")
    assert ready.orders("a")[0].reason.endswith("no such key ***")
    ready.alpaca.account.secret_key = "regenerated"
    ready.run_until("03-04 17:00")
    assert "refused the keys" in ready.problems()[0]
    assert [event.urgent for event in ready.events("failed")] == [True]


def test_a_blocked_account_gets_no_orders(ready):
    ready.alpaca.fail("GET /v2/account", lambda true: true | {"trading_blocked": True}, times=99)
    ready.run_until("03-04 10:00")
    assert ready.orders("a") == [] and "trading blocked" in ready.problems()[0]


def test_a_false_equity_reading_changes_nothing(ready):
    ready.configure(limits={"drawdown_stop": 0.1})
    ready.alpaca.misreport_equity(10, times=999)
    ready.run_until("03-08 17:00")
    assert ready.balance("a").equity > 9_900 and ready.decisions("a")[-1].weights == {"AAA": 1}


def test_a_partial_fill_that_expires_is_booked_once_with_its_shortfall(ready):
    ready.alpaca.account.next_orders(part=0.4, ending="expired")
    ready.run_until("03-04 09:40")
    ready.wake("03-04 17:00")
    (order,) = ready.orders("a")
    assert (order.status, order.filled_value, order.unfilled_value) == ("expired", 4000, 6000)
    assert len(ready.entries("a", "buy")) == 1
    assert "6,000.00 was left unfilled" in ready.events("shortfall")[0].message
    ready.check()


@pytest.mark.parametrize("side", ["sell", "buy"])
def test_a_slow_order_is_canceled_and_only_the_rest_sent_under_a_new_id(switching, side):
    switching.alpaca.account.next_orders(side=side, part=0.25, ending="expired")
    switching.run_until("03-11 12:00")
    first, second = (order for order in switching.orders("a", "03-08") if order.side == side)
    assert [(o.attempt, o.status) for o in (first, second)] == [(1, "canceled"), (2, "filled")]
    assert float(second.filled_qty / first.filled_qty) == pytest.approx(3, rel=1e-4)
    assert set(switching.shares("a")) == {"BBB"}
    switching.check()


def test_the_rest_is_sent_only_once_and_not_after_a_cancel_by_hand(paper):
    paper.add("a", "AAA", "BBB")
    paper.alpaca.account.next_orders(9, symbol="AAA", ending="expired")
    paper.alpaca.account.next_orders(symbol="BBB", after_s=5, ending="canceled")
    paper.run_until("03-04 15:00")
    assert [(o.symbol, o.status) for o in paper.orders("a")] == [
        ("AAA", "canceled"),
        ("BBB", "canceled"),
        ("AAA", "canceled"),
    ]
    assert paper.decisions("a")[0].execution == "not_traded"


def test_an_order_queued_for_the_next_open_is_not_sent_again(ready):
    def close_early(hours):
        ready.alpaca.account.closed_days.add(day("03-04"))
        return hours

    ready.alpaca.fail("GET /v2/clock", close_early)
    ready.run_until("03-05 09:00")
    assert [order.status for order in ready.orders("a")] == ["open"]
    ready.run_until("03-05 17:00")
    assert [(order.status, order.day) for order in ready.orders("a")] == [("filled", day("03-05"))]
    assert ready.alpaca.requests.count(POST) == 1
    ready.check()


def test_a_closure_that_the_calendar_lacks_defers_to_the_next_open(ready):
    ready.alpaca.account.closed_days.add(day("03-04"))
    ready.run_until("03-05 09:34")
    assert POST not in ready.alpaca.requests
    ready.run_until("03-05 09:40")
    assert [(order.status, order.day) for order in ready.orders("a")] == [("filled", day("03-05"))]


def test_every_books_sells_finish_before_any_buy_and_nothing_is_borrowed(paper):
    account = paper.alpaca.account
    account.multiplier = 4
    paper.add("a", "AAA", cash=50_000)
    paper.add("b", "BBB", cash=50_000)
    paper.run_until("03-06 12:00")
    paper.switch("a", "BBB")
    paper.switch("b", "AAA")
    account.next_orders(symbol="BBB", side="sell", after_s=600)
    paper.run_until("03-11 17:00")
    week = list(account.orders.values())[2:]
    sold_at = max(order.ended_at for order in week if order.side == "sell")
    assert [order.submitted_at >= sold_at for order in week] == [False, False, True, True]
    assert (set(paper.shares("a")), set(paper.shares("b"))) == ({"BBB"}, {"AAA"})
    paper.check()


def test_a_book_with_all_of_a_cash_account_leaves_room_for_alpacas_price_check(paper):
    paper.add("a", "AAA", "BBB", cash=100_000)
    paper.run_until("03-11 11:00")
    assert {order.status for order in paper.orders("a")} == {"filled"}
    assert paper.balance("a").cash < 200
    paper.check()


def test_buys_are_cut_to_the_accounts_cash_when_it_was_spent_by_hand(ready):
    account = ready.alpaca.account
    account.multiplier = 2
    ready.run_until("03-04 09:31")
    account.trade_by_hand("CCC", "buy", 950)
    ready.run_until("03-04 11:00")
    assert ready.orders("a")[0].filled_value == 100_000 - 950 * 101
    ready.check(outside={"CCC": 950})


@pytest.mark.parametrize("status", [403, 422])
def test_a_wash_trade_refusal_is_recorded_and_not_repeated(switching, status):
    account = switching.alpaca.account
    account.wash_trade_status = status
    theirs = account.trade_by_hand("AAA", "buy", 1, ending="expired")
    n_before = switching.alpaca.requests.count(POST)
    switching.run_until("03-11 15:00")
    sell, buy = switching.orders("a", "03-08")
    assert (sell.status, buy.status) == ("rejected", "skipped") and "wash trade" in sell.reason
    assert switching.alpaca.requests.count(POST) == n_before + 1
    assert theirs.is_open
    assert "wash trade" in switching.events("not_traded")[0].message


def test_a_sell_is_cut_to_the_shares_that_are_free(switching):
    switching.alpaca.account.trade_by_hand("AAA", "sell", 40, ending="expired")
    switching.run_until("03-11 15:00")
    assert switching.shares("a")["AAA"] == 40
    switching.check()


def test_whole_shares_round_down_and_never_outspend_the_book(paper):
    paper.alpaca.account.whole_shares |= {"AAA", "BBB"}
    paper.add("a", "AAA")
    paper.add("gap", "BBB")
    paper.add("tiny", "AAA", cash=50)
    paper.prices.move("BBB", "03-04", 1.2)
    paper.run_until("03-04 17:00")
    assert (paper.shares("a"), paper.shares("gap"), paper.shares("tiny")) == ({"AAA": 97}, {}, {})
    assert paper.orders("tiny")[0].reason == "less than one whole share"
    paper.check()


def test_an_untradable_fund_is_skipped_and_the_others_trade(paper):
    paper.add("a", "AAA", "BBB")
    paper.alpaca.account.untradable.add("AAA")
    paper.run_until("03-04 11:00")
    assert [order.status for order in paper.orders("a")] == ["skipped", "filled"]


def test_an_order_is_found_among_hundreds_that_share_its_timestamp(ready):
    ready.alpaca.account.next_orders(after_s=60)
    ready.clock.move_to(at("03-04 09:35"))
    ready.configure(alpaca={"fill_wait_seconds": 0})
    run_phase(ready.desk, "execute")
    (ours,) = ready.alpaca.account.orders.values()
    ready.clock.move_to(ours.submitted_at)
    for _ in range(600):
        ready.alpaca.account.trade_by_hand("CCC", "buy", Decimal("0.1"))
    found = ready.desk.broker.orders_since(at("03-04 09:00"), ("kf-",))
    assert [report.client_id for report in found] == [ours.client_order_id]


def test_unknown_words_and_absent_fields_are_no_trouble(ready):
    def sparse(raw):
        kept = ("client_order_id", "side", "tradable", "fractionable")
        return {key: raw.get(key) for key in kept} | {"status": "novel", "exchange": "NEW"}

    ready.alpaca.fail("GET /v2/assets", sparse)
    ready.alpaca.fail(POST, sparse)
    ready.alpaca.account.next_orders(after_s=300, shown_as="novel")
    ready.run_until("03-04 09:38")
    assert [order.status for order in ready.orders("a")] == ["open"]
    ready.run_until("03-04 10:00")
    assert [order.status for order in ready.orders("a")] == ["filled"]
    ready.check()


@pytest.mark.parametrize("foreign", [{}, {"client_order_id": None}])
def test_someone_elses_order_without_a_client_id_stops_nothing(ready, foreign):
    ready.alpaca.fail("GET /v2/orders", lambda rows: [*rows, {"id": "1", **foreign}], times=99)
    ready.run_until("03-04 10:00")
    assert ([order.status for order in ready.orders("a")], ready.problems()) == (["filled"], [])


@pytest.mark.parametrize("fate", ["replaced", "forgotten"])
def test_an_order_that_is_replaced_or_forgotten_ends_and_is_not_sent_again(ready, fate):
    account = ready.alpaca.account
    account.next_orders(ending="expired")
    ready.run_until("03-04 09:38")
    (order,) = account.orders.values()
    account.cancel(order)
    order.status = "replaced"
    if fate == "forgotten":
        account.orders.clear()
    ready.run_until("03-04 12:00")
    assert [order.status for order in ready.orders("a")] == ["expired"]
    assert (ready.alpaca.requests.count(POST), ready.problems()) == (1, [])


def test_a_fill_without_a_price_is_booked_when_the_price_comes(ready):
    ready.alpaca.fail(POST, lambda raw: raw | {"status": "filled", "filled_qty": "99"})
    ready.run_until("03-04 10:00")
    assert [entry.price for entry in ready.entries("a", "buy")] == [101]
    ready.check()


def test_a_halt_cancels_what_is_open_and_drops_what_is_unsent(switching):
    switching.alpaca.account.next_orders(part=0.5, ending="expired")
    switching.run_until("03-11 09:38")
    with switching.ledger.write() as db:
        set_halt(db, Halt(EVERY_BOOK, switching.clock.now()))
    switching.run_until("03-11 15:00")
    assert [order.status for order in switching.orders("a", "03-08")] == ["canceled", "skipped"]
    switching.check()


def test_a_fill_that_met_a_locked_ledger_is_booked_on_the_next_run(ready, monkeypatch):
    monkeypatch.setattr(database, "BUSY_TIMEOUT_SECONDS", 0.01)
    ready.ledger.close()
    with closing(sqlite3.connect(ready.home.ledger_file, check_same_thread=False)) as other:
        ready.alpaca.fail(POST, lambda raw: other.execute("BEGIN IMMEDIATE") and raw)
        with pytest.raises(LedgerError, match="locked"):
            ready.wake("03-04 09:35")
    ready.run_until("03-04 10:00")
    assert len(ready.alpaca.account.orders) == len(ready.entries("a", "buy")) == 1
    ready.check()


def test_a_reader_does_not_hold_up_trading(ready):
    with closing(sqlite3.connect(ready.home.ledger_file)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM decisions").fetchone()
        assert ready.wake("03-04 09:35") == []
    assert [order.status for order in ready.orders("a")] == ["filled"]
