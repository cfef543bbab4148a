"""What the service does when a phase dies, hangs or cannot reach what it needs."""

import os
import signal
import threading
import time
from datetime import timedelta

import pytest

from bot.ledger.timetable import next_run
from bot.service.child import ChildError
from bot.service.loop import run_once, run_until_stopped, stopping_on_signals
from bot.service.service import PAUSE
from config.errors import LedgerError
from tests.bot.service.rig import at


def test_a_phase_that_is_killed_is_told_of_and_tried_again_after_a_pause(rig, alpaca, inbox):
    rig.tick("2027-01-08 16:20")
    rig.clock.light_fuse(20)
    assert rig.tick("2027-01-11 09:35") == ["execute"]
    assert "killed by signal 9" in rig.problems[0] and "killed by signal 9" in inbox.alarms[0]
    assert rig.tick() == []
    assert rig.tick(rig.read(next_run).run_at) == ["execute"]
    assert rig.problems == [] and len(alpaca.account.orders) == 1


def test_a_phase_that_hangs_is_stopped_at_the_deadline(rig):
    rig.add_book()
    rig.tick("2027-01-08 16:20")
    rig.configure("service.deadline_minutes = 0.02")
    rig.clock.light_fuse(1, signal.SIGSTOP)
    rig.tick("2027-01-11 09:35")
    assert "stopped at its deadline" in rig.problems[0]
    rig.configure()
    rig.run_until("2027-01-11 17:00")
    assert rig.weeks() == [("2027-01-08", "decided", "traded")] and rig.problems == []


def test_a_stop_in_the_middle_of_trading_is_no_failure_and_the_next_start_finishes(rig, alpaca):
    rig.tick("2027-01-08 16:20")
    rig.clock.move_to(at("2027-01-11 09:35"))
    alpaca.fail("POST /v2/orders", "silence", after_effect=True)

    def terminate_once_the_order_is_out():
        while not alpaca.account.orders:
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGTERM)

    with stopping_on_signals(rig.service.stop):
        threading.Thread(target=terminate_once_the_order_is_out, daemon=True).start()
        run_until_stopped(rig.service, on_started=lambda: None)
    assert rig.problems == [] and rig.weeks() == [("2027-01-08", "decided", "working")]
    rig.restart()
    run_once(rig.service)
    assert rig.weeks() == [("2027-01-08", "decided", "traded")]
    assert len(alpaca.account.orders) == 1


@pytest.mark.parametrize("fault", ["drop", "silence"])
def test_a_broker_that_hangs_up_or_never_answers_costs_a_few_tries(rig, alpaca, fault):
    rig.tick("2027-01-08 16:20")
    settings = rig.home.settings_file.read_text()
    rig.home.settings_file.write_text(f"{settings}\nalpaca.timeout_seconds = 0.3")
    alpaca.fail("GET /v2/clock", fault, times=100)
    rig.tick("2027-01-11 09:35")
    assert 1 <= alpaca.requests.count("GET /v2/clock") <= 4
    assert "no usable answer" in rig.problems[0] and not alpaca.account.orders
    alpaca.faults.clear()
    rig.home.settings_file.write_text(settings)
    rig.run_until("2027-01-11 12:00")
    assert rig.problems == [] and len(alpaca.account.orders) == 1


def test_a_long_outage_is_retried_ever_less_often_and_told_once(rig, alpaca, inbox):
    rig.tick("2027-01-08 16:20")
    alpaca.fail("", 503, times=10_000)
    assert 5 < len(rig.run_until("2027-01-11 15:00")) < 20
    assert len(inbox.alarms) == 1


def test_settings_that_break_while_it_runs_are_told_of_and_can_be_mended(rig, inbox):
    rig.configure(secrets=inbox.variables)
    rig.add_book()
    rig.home.settings_file.write_text("[costs")
    rig.tick("2027-01-08 16:20")
    assert "not valid TOML" in inbox.alarms[0]
    rig.home.settings_file.write_text("data.offline = true")
    rig.run_until("2027-01-08 18:00")
    assert rig.weeks() == [("2027-01-08", "decided", "pending")]


def test_a_ledger_that_cannot_be_read_raises_one_alarm_and_the_service_waits(rig, inbox):
    rig.configure(secrets=inbox.variables)
    rig.add_book()
    good = rig.home.ledger_file.read_bytes()
    rig.home.ledger_file.write_bytes(b"\xff" * len(good))
    assert rig.tick("2027-01-08 16:20") == rig.tick(rig.clock.now() + timedelta(hours=1)) == []
    assert len(inbox.alarms) == 1 and "cannot be used" in inbox.alarms[0] and not inbox.pings
    rig.home.ledger_file.write_bytes(good)
    assert rig.tick(rig.clock.now() + PAUSE) == ["settle", "decide"]
    assert inbox.pings == 1


def test_a_policy_that_does_not_fit_is_refused_at_start_and_told_once(rig, inbox):
    rig.configure(secrets=inbox.variables)
    rig.add_book()
    (rig.home.data / "SPY.parquet").unlink()
    for _ in range(2):
        rig.restart()
        with pytest.raises(ChildError, match=r"main cannot run buy-and-hold.*no data for SPY"):
            run_once(rig.service)
    assert len(inbox.alarms) == 1 and "refused to start" in inbox.alarms[0] and not inbox.pings


def test_the_start_reconciles_and_a_broker_that_is_down_does_not_prevent_it(rig, alpaca, inbox):
    rig.run_until("2027-01-11 12:00")
    alpaca.account.trade_by_hand("SPY", "sell", 1)
    assert run_once(rig.service) == []
    assert "books adopt main" in inbox.alarms[0]
    alpaca.fail("", "drop", times=100)
    run_once(rig.service)
    assert "no usable answer" in rig.problems[0]


def test_a_damaged_ledger_raises_one_alarm_a_day_however_often_cron_starts_us(rig, inbox):
    rig.configure(secrets=inbox.variables)
    rig.home.ledger_file.write_bytes(b"\xff" * 9000)
    for moment, alarms in (("08 12:00", 1), ("08 12:15", 1), ("09 12:00", 2)):
        rig.clock.move_to(at(f"2027-01-{moment}"))
        rig.restart()
        with pytest.raises(LedgerError):
            run_once(rig.service)
        assert len(inbox.alarms) == alarms
