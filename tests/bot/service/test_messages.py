"""One digest a week, urgent failures, and a ping for as long as all is well."""

import threading
from datetime import date, timedelta

import pytest

from bot.ledger.database import open_ledger
from bot.ledger.events import record_event, untold_events
from bot.ledger.journal import balance_of
from bot.service.messenger import RETRY
from tests.kit.inbox import TOKEN, Inbox
from tests.kit.market import write_prices


def raise_alarms(rig, *messages):
    with open_ledger(rig.home) as ledger, ledger.write() as db:
        for message in messages:
            record_event(db, rig.clock.now(), "", "failed", message, key=message, urgent=True)


def test_good_weeks_bring_one_digest_each_in_time_for_a_veto(rig, inbox):
    rig.configure(secrets={"KETFOLIO_NOTIFY_URLS": inbox.notify_url})
    rig.add_book()
    rig.add_book("other", "trend")
    rig.run_until("2027-01-08 17:00")
    (first,), before = inbox.digests, rig.of_book(balance_of).equity
    assert "main: buy-and-hold" in first and "other: trend" in first
    assert "Mon 2027-01-11 at 09:35 EST" in first and "ketfolio halt" in first
    rig.run_until("2027-01-15 17:00")
    _, second = inbox.digests
    equity = rig.of_book(balance_of).equity
    assert f"main: {equity:,.2f} at the close of 2027-01-15" in second
    assert f"{equity / before - 1:+.2%} in the week, {equity / 10_000 - 1:+.2%} since" in second
    assert "main: Bought SPY" in second and not inbox.alarms


@pytest.fixture
def late_prices(rig, store, inbox):
    """One book has decided, and the other waits for these."""
    whole = store.read("SPY")
    write_prices(store, "QQQ", whole.first_day, whole.last_day)
    rig.configure("market.index = 'QQQ'")
    rig.add_book("other")
    rig.configure(secrets=inbox.variables)
    rig.add_book()
    write_prices(store, "SPY", whole.first_day, date(2027, 1, 7))
    rig.tick("2027-01-08 16:20")
    assert rig.weeks("other") and not inbox.messages
    return whole


def test_the_digest_waits_for_a_book_whose_data_is_late(rig, store, inbox, late_prices):
    store.write(late_prices)
    rig.run_until("2027-01-08 18:00")
    (digest,) = inbox.digests
    assert "main: buy-and-hold" in digest and "other: buy-and-hold" in digest


def test_one_books_missing_data_does_not_cost_another_its_veto(rig, inbox, late_prices):
    rig.tick("2027-01-09 09:00")
    (digest,) = inbox.digests
    assert "other: buy-and-hold" in digest and "main: buy-and-hold" not in digest


def test_a_message_that_fails_blocks_nothing_and_is_sent_later(rig, alpaca, inbox, capfd):
    inbox.status = 500
    rig.run_until("2027-01-11 12:00")
    assert len(alpaca.account.orders) == 1 and rig.problems == []
    rig.tick()
    tries = inbox.tries
    rig.tick()
    assert inbox.tries == tries
    log = capfd.readouterr().err
    assert "not_told" in log and TOKEN not in log
    inbox.status = 200
    rig.restart()
    rig.tick(rig.clock.now() + RETRY)
    assert len(inbox.digests) == 1 and rig.read(untold_events) == []


def test_a_message_that_hangs_does_not_hold_up_a_trade(rig, alpaca, inbox):
    rig.tick("2027-01-08 16:20")
    raise_alarms(rig, "something")
    inbox.answering.clear()
    telling = threading.Thread(target=rig.service.messenger.tell)
    telling.start()
    rig.clock.move_to(rig.clock.now() + timedelta(days=2, hours=18))
    rig.service.tick()
    assert len(alpaca.account.orders) == 1 and not inbox.alarms
    inbox.answering.set()
    telling.join()
    assert len(inbox.alarms) == 1


def test_one_broken_url_does_not_make_the_others_repeat(rig, inbox):
    with Inbox() as broken:
        broken.status = 500
        urls = f"nonsense {broken.notify_url} {inbox.notify_url}"
        rig.configure(secrets={"KETFOLIO_NOTIFY_URLS": urls})
        raise_alarms(rig, "something")
        rig.tick()
        rig.tick(rig.clock.now() + RETRY)
    assert inbox.alarms == ["- something"]


def test_text_stays_text_secrets_are_hidden_and_a_flood_is_cut(rig, inbox):
    rig.configure(secrets=inbox.variables | {"FRED_API_KEY": "hush-hush"})
    raise_alarms(rig, *map(str, range(200)), r"<b>${HOME}</b> \n key=hush-hush")
    rig.tick()
    (alarm,) = inbox.alarms
    assert r"<b>${HOME}</b> \n key=***" in alarm and "And 161 more" in alarm


def test_without_urls_the_log_is_told(rig, capfd):
    raise_alarms(rig, "something")
    rig.tick()
    assert "message=something" in capfd.readouterr().err and rig.read(untold_events) == []


def test_the_monitor_is_pinged_hourly_and_only_while_healthy(rig, alpaca, inbox):
    for moment in ("12:00", "12:30", "13:00"):
        rig.tick(f"2027-01-08 {moment}")
    assert inbox.pings == 2
    alpaca.fail("", 503, times=100)
    rig.tick("2027-01-08 16:20")
    assert rig.problems and inbox.pings == 2
    alpaca.faults.clear()
    rig.run_until("2027-01-08 17:00")
    assert inbox.pings == 3


def test_a_second_blocked_week_is_unhealthy_until_a_decision_is_made(rig, store, inbox):
    whole = store.read("SPY")
    rig.configure(secrets=inbox.variables)
    rig.add_book(policy="trend")
    write_prices(store, "SPY", whole.first_day, date(2027, 1, 7))

    def late_for_the_week(monday):
        """The prices come after the open, so that no phase is left waiting for them."""
        rig.tick(f"{monday} 09:35")
        store.write(whole)
        pings = inbox.pings
        rig.tick(f"{monday} 12:00")
        return inbox.pings - pings

    assert late_for_the_week("2027-01-11") == 1 and rig.problems == []
    write_prices(store, "SPY", whole.first_day, date(2027, 1, 14))
    assert late_for_the_week("2027-01-19") == 0
    (problem,) = rig.problems
    assert problem.startswith("main: blocked for 2 weeks or more, last on 2027-01-15: ")
    assert "SPY" in problem
    rig.tick("2027-01-22 16:20")
    assert rig.problems == []


def test_a_home_that_lost_its_ledger_stops_pinging(rig, inbox):
    rig.configure(secrets=inbox.variables)
    rig.add_book()
    rig.tick("2027-01-08 12:00")
    rig.home.ledger_file.unlink()
    rig.tick("2027-01-08 14:00")
    assert inbox.pings == 1


def test_an_alarm_that_reaches_nobody_stops_the_pings(rig, inbox):
    with Inbox() as chat:
        rig.configure(secrets=inbox.variables | {"KETFOLIO_NOTIFY_URLS": chat.notify_url})
        rig.add_book()
        chat.status = 401
        raise_alarms(rig, "something")
        rig.tick("2027-01-08 12:00")
        rig.tick("2027-01-08 12:01")
        assert inbox.pings == 0
        chat.status = 200
        rig.tick("2027-01-08 12:30")
    assert (chat.alarms, inbox.pings) == (["- something"], 1)
