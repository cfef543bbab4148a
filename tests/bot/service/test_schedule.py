"""When the service acts: on the exchange's calendar, once a week, whatever happens to the clock."""

import time
from datetime import timedelta

import pytest

from bot.books.policies import promote
from bot.cycle.desk import open_desk
from bot.ledger.decisions import decisions_of
from bot.ledger.timetable import next_run
from tests.bot.service.rig import at


def weekly(log):
    return [entry for entry in log if entry[0] != "settle"]


def test_a_week_is_a_decision_a_trade_and_five_closes(rig):
    rig.add_book()
    assert rig.run_until("2027-01-15 12:00") == [
        ("settle", "Fri 2027-01-08 16:20"),
        ("decide", "Fri 2027-01-08 16:20"),
        ("execute", "Mon 2027-01-11 09:35"),
        ("settle", "Mon 2027-01-11 16:20"),
        ("settle", "Tue 2027-01-12 16:20"),
        ("settle", "Wed 2027-01-13 16:20"),
        ("settle", "Thu 2027-01-14 16:20"),
    ]
    assert rig.weeks() == [("2027-01-08", "decided", "traded")]
    assert rig.tick() == [] and rig.problems == []


@pytest.mark.parametrize(
    ("start", "decides", "trades"),
    [
        ("2027-01-15", "Fri 2027-01-15 16:20", "Tue 2027-01-19 09:35"),  # a Monday holiday
        ("2027-03-25", "Thu 2027-03-25 16:20", "Mon 2027-03-29 09:35"),  # Good Friday
        ("2027-11-26", "Fri 2027-11-26 13:20", "Mon 2027-11-29 09:35"),  # a half day
        ("2027-03-12", "Fri 2027-03-12 16:20", "Mon 2027-03-15 09:35"),  # clocks go forward
        ("2027-11-05", "Fri 2027-11-05 16:20", "Mon 2027-11-08 09:35"),  # clocks go back
    ],
)
def test_holidays_half_days_and_clock_changes_follow_the_exchange(rig, start, decides, trades):
    rig.clock.move_to(at(f"{start} 12:00"))
    rig.add_book()
    log = rig.run_until(f"{trades.split()[1]} 12:00")
    assert weekly(log) == [("decide", decides), ("execute", trades)]


@pytest.fixture
def machine_zone(monkeypatch):
    def set_zone(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield set_zone
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize("zone", ["Asia/Taipei", "Pacific/Honolulu"])
def test_the_machines_time_zone_changes_nothing(rig, machine_zone, zone):
    machine_zone(zone)
    rig.add_book()
    rig.start_method = "spawn"  # so that the children have the zone too
    rig.restart()
    assert rig.tick("2027-01-08 16:19") == []
    assert rig.tick("2027-01-08 16:20") == ["settle", "decide"]
    assert rig.read(next_run).run_at == at("2027-01-11 09:35")


@pytest.mark.parametrize("late", [timedelta(seconds=5), timedelta(hours=3), timedelta(days=3)])
def test_waking_late_trades_once_in_the_same_week(rig, alpaca, late):
    rig.tick("2027-01-08 16:20")
    assert "execute" in rig.tick(at("2027-01-11 09:35") + late)
    assert rig.tick() == []
    assert len(alpaca.account.orders) == 1
    assert rig.weeks() == [("2027-01-08", "decided", "traded")]


def test_waking_at_night_waits_for_the_market(rig, alpaca):
    rig.tick("2027-01-11 22:00")
    assert not alpaca.account.orders and rig.problems == []
    assert rig.run_until("2027-01-12 12:00") == [("execute", "Tue 2027-01-12 09:35")]
    assert len(alpaca.account.orders) == 1


def test_weeks_of_downtime_are_recorded_as_missed_and_never_replayed(rig, alpaca, inbox):
    rig.tick("2027-01-08 16:20")
    rig.clock.move_to(at("2027-02-02 11:00"))
    assert "has not run" in rig.problems[0]
    rig.restart()
    assert rig.tick() == ["settle", "decide", "execute"]
    assert rig.weeks() == [
        ("2027-01-08", "decided", "not_traded"),
        ("2027-01-15", "missed", "not_traded"),
        ("2027-01-22", "missed", "not_traded"),
        ("2027-01-29", "decided", "traded"),
    ]
    assert len(alpaca.account.orders) == 1 and rig.problems == []
    assert "Missed 2 decisions" in inbox.alarms[0]


def test_a_clock_that_is_set_back_repeats_nothing(rig, alpaca):
    rig.run_until("2027-01-11 12:00")
    assert rig.tick("2027-01-08 16:30") == rig.tick("2027-01-11 09:40") == []
    assert len(alpaca.account.orders) == 1


def test_scheduling_still_works_400_days_on_without_a_restart(rig):
    rig.add_book()
    rig.tick("2027-01-08 16:20")
    rig.tick(rig.clock.now() + timedelta(400))
    assert weekly(rig.run_until("2028-02-22 12:00")) == [
        ("execute", "Mon 2028-02-14 09:35"),
        ("decide", "Fri 2028-02-18 16:20"),
        ("execute", "Tue 2028-02-22 09:35"),
    ]


def test_new_books_and_promoted_policies_need_no_restart(rig):
    assert rig.tick() == []
    rig.add_book()
    rig.tick("2027-01-08 16:20")
    with open_desk(rig.home, rig.clock) as desk:
        promote(desk, "main", "trend")
    rig.tick("2027-01-15 16:20")
    assert [row.policy for row in rig.of_book(decisions_of)] == ["buy-and-hold", "trend"]


def test_a_weekday_cannot_be_configured(ketfolio, home):
    """Cron and APScheduler number the days differently, so no number is taken for one."""
    home.root.mkdir()
    home.settings_file.write_text("[service]\nday_of_week = 4")
    refused = ketfolio("run", "--once")
    assert refused.code == 1 and "service.day_of_week is not a setting" in refused.err
