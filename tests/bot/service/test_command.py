"""`ketfolio run` as a process, on the machine's own clock."""

import json
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import requests

from tests.kit.market import write_market

SETTINGS = "data.offline = true\nservice.check_seconds = 0.2\n"


@pytest.fixture
def market(home, store):
    today = datetime.now(UTC).date()
    write_market(store, first=today - timedelta(500), last=today + timedelta(7))
    home.settings_file.write_text(f"{SETTINGS}dashboard.port = 0")


@contextmanager
def running(home):
    command = [sys.executable, "-P", "-m", "cli", "--home", home.root, "run", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as service:
        try:
            greeting = "".join(iter(lambda: service.stdout.readline() or "}\n", "}\n"))
            assert greeting, service.stderr.read()
            yield service, json.loads(greeting + "}")
        finally:
            service.kill()


def wait_for(condition):
    give_up = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.1)


def contents(home):
    return {path: path.read_bytes() for path in home.root.rglob("[!.]*") if path.is_file()}


@pytest.mark.parametrize("option", ["--once", "--dry-run"])
def test_with_no_book_it_says_how_to_add_one(ketfolio, option):
    ran = ketfolio("run", option)
    assert ran.code == 0 and "ketfolio books add" in ran.out


def test_a_dry_run_shows_the_orders_that_run_once_then_places(ketfolio, home, market):
    ketfolio("books", "add", "main", "--policy", "buy-and-hold", "--now")
    before = contents(home)
    (shown,) = ketfolio("run", "--dry-run", "--json").json
    assert [(order["side"], order["symbol"]) for order in shown["orders"]] == [("buy", "SPY")]
    assert "9,995.00" in ketfolio("run", "--dry-run").out
    assert contents(home) == before

    ran = ketfolio("run", "--once", "--json").json
    assert ran["healthy"] and "decide" in [one["phase"] for one in ran["ran"]]
    (decision,) = ketfolio("decisions", "list", "--json").json
    assert (decision["date"], decision["weights"]) == (shown["date"], shown["weights"])
    assert "Healthy.\nNext " in ketfolio("health").out
    assert ketfolio("run", "--once").out.startswith("Nothing is due.\nHealthy.")


def test_health_fails_when_a_due_phase_has_not_run(ketfolio, rig):
    rig.clock.move_to(datetime.now(UTC) - timedelta(30))
    (rig.home.data / "SPY.parquet").unlink()
    rig.add_book()
    ran = ketfolio("health")
    assert ran.code == 1 and "has not run" in ran.out


def test_the_service_takes_up_a_book_stays_small_and_ends_on_sigterm(
    ketfolio, home, market, inbox, monkeypatch
):
    monkeypatch.setenv("KETFOLIO_NOTIFY_URLS", inbox.notify_url)
    with running(home) as (service, greeting):
        assert "Another `ketfolio run`" in ketfolio("run", "--once").err
        ketfolio("books", "add", "main", "--policy", "trend", "--now")
        wait_for(lambda: inbox.digests)
        assert "main" in requests.get(greeting["dashboard"], timeout=120).text
        saved = ketfolio("backup", "--json").json["path"]
        assert ketfolio("restore", saved).code == 0
        if sys.platform == "linux":
            libraries = Path(f"/proc/{service.pid}/maps").read_text()
            assert "sqlite" in libraries and "torch" not in libraries and "pandas" not in libraries
        service.send_signal(signal.SIGTERM)
        _, log = service.communicate(timeout=120)
    assert service.returncode == 0 and "Traceback" not in log
    assert len(ketfolio("decisions", "list", "--json").json) == 1


def test_a_busy_port_costs_only_the_dashboard_and_ctrl_c_ends_it(home, market):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        home.settings_file.write_text(f"{SETTINGS}dashboard.port = {taken.getsockname()[1]}")
        with running(home) as (service, greeting):
            service.send_signal(signal.SIGINT)
            _, log = service.communicate(timeout=120)
    assert greeting["dashboard"] is None and "no_dashboard" in log and service.returncode == 0


def test_settings_that_prevent_a_start_are_told_of_once(ketfolio, home, inbox):
    home.root.mkdir()
    (home.root / "secrets.env").write_text(f"KETFOLIO_NOTIFY_URLS={inbox.notify_url}")
    home.settings_file.write_text("[costs")
    assert ketfolio("run").code == ketfolio("run", "--once").code == 1
    (alarm,) = inbox.alarms
    assert "not valid TOML" in alarm
