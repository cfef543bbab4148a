from datetime import UTC, datetime, timedelta

import pytest

from bot.service.doctor import examine
from bot.service.lock import only_instance
from market.clock import SteppedClock
from tests.kit.inbox import TOKEN
from tests.kit.sources import YAHOO, FakeSources


def findings(rig):
    return {finding.check: finding for finding in examine(rig.home, rig.clock)}


def test_a_new_home_passes_says_what_to_do_and_is_not_created(ketfolio, home):
    ran = ketfolio("doctor")
    assert ran.code == 0 and "books add" in ran.out and "data fetch" in ran.out
    assert not home.root.exists()


def test_a_working_home_passes_and_gets_a_test_message(rig, alpaca, inbox):
    with only_instance(rig.home):
        found = findings(rig)
    for check in ("data", "books", "alpaca", "service", "messages", "monitor"):
        assert found[check].status == "ok", found[check]
    assert len(inbox.digests) == 1 and inbox.pings == 1
    assert all(request.startswith("GET") for request in alpaca.requests)


def test_each_fault_is_named_without_its_secret(rig, alpaca, inbox):
    (rig.home.data / "SPY.parquet").unlink()
    alpaca.account.secret_key, secret = "changed", alpaca.account.secret_key
    inbox.status = 404
    found = findings(rig)
    failed = {check: one.detail for check, one in found.items() if one.status == "failed"}
    assert failed.keys() == {"books", "alpaca", "messages", "monitor"}
    assert "no data for SPY" in failed["books"] and "refused the keys" in failed["alpaca"]
    assert secret not in str(found) and TOKEN not in str(found)


def test_keys_of_another_account_fail(rig, alpaca):
    alpaca.reset_account()
    rig.configure(f"alpaca.url = '{alpaca.url}'", alpaca.keys)
    assert "not for the account of main" in findings(rig)["alpaca"].detail


def test_bad_settings_fail_the_command(ketfolio, home):
    home.root.mkdir()
    home.settings_file.write_text("alpaca.url = 'https://broker.invalid'")
    ran = ketfolio("doctor", "--json")
    assert ran.code == 1 and '"ok": false' in ran.out and "paper only" in ran.out


def test_a_secrets_file_that_is_missing_or_not_utf_8_is_named(ketfolio, tmp_path, monkeypatch):
    monkeypatch.setenv("KETFOLIO_SECRETS_FILE", str(tmp_path / "keys"))
    assert "which does not exist" in ketfolio("run", "--once").err
    (tmp_path / "keys").write_text("FRED_API_KEY=abc", encoding="utf-16")
    ran = ketfolio("doctor")
    assert ran.code == 1 and "Save it as UTF-8" in ran.out


def test_keys_that_others_can_read_are_noted(ketfolio, home):
    ketfolio("init")
    assert "chmod" not in ketfolio("doctor").out
    (home.root / "secrets.env").chmod(0o644)
    assert "chmod 600" in ketfolio("doctor").out


@pytest.mark.parametrize(("hours", "status"), [(0, "ok"), (-5, "failed")])
def test_the_clock_and_the_sources_are_checked_when_online(home, hours, status):
    clock = SteppedClock(datetime.now(UTC) + timedelta(hours=hours))
    with FakeSources(clock, first=clock.now().date() - timedelta(200)) as sources:
        sources.configure(home)
        sources.fail(YAHOO, 500)
        found = list(examine(home, clock))
    assert [one.status for one in found if one.check == "clock"] == [status]
    yahoo, fred = (one for one in found if one.check == "sources")
    assert (yahoo.status, fred.status) == ("failed", "ok") and "yahoo" in yahoo.detail


def test_a_mistyped_ping_url_is_a_finding(ketfolio, inbox, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("KETFOLIO_PING_URL", inbox.ping_url.replace("127.", "127.."))
    ran = ketfolio("doctor")
    assert ran.code == 1 and "KETFOLIO_PING_URL cannot be reached" in ran.out
    assert TOKEN not in ran.out + ran.err


def test_a_folder_in_place_of_the_secrets_file_is_not_taken_for_no_secrets(ketfolio, home):
    (home.root / "secrets.env").mkdir(parents=True)
    assert "secrets.env is a folder" in ketfolio("run", "--once").err
