import re
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from bot.dashboard.app import create_app
from bot.ledger.database import open_ledger
from bot.ledger.halts import Halt, set_halt
from config.home import Home
from config.settings import Settings
from market.clock import SteppedClock
from tests.kit.lived import HALTED, MARKUP, NOW

LOCAL = "http://127.0.0.1:8642"


@pytest.fixture
def clock():
    return SteppedClock(NOW)


@pytest.fixture
def client(home, clock):
    settings = Settings.model_validate({"dashboard": {"allowed_hosts": ["bot.example"]}})
    return TestClient(create_app(home, settings, clock), LOCAL)


def test_health_is_whether_the_last_due_cycle_finished(client, clock):
    assert client.get("/healthz").json() == {"ok": True, "problems": []}
    assert "Healthy" in client.get("/").text and "Tue 26 Nov, 16:20" in client.get("/").text
    clock.move_to(NOW + timedelta(days=2))
    reply = client.get("/healthz")
    assert reply.status_code == 503 and "has not run" in reply.json()["problems"][0]
    assert "Needs a look" in client.get("/").text


def test_a_damaged_ledger_is_unhealthy_and_explained(client, home):
    home.ledger_file.write_text("not a database, " * 100)
    assert client.get("/healthz").json()["ok"] is False
    page = client.get("/")
    assert page.status_code == 503 and "ketfolio restore" in page.text


def test_prometheus_reads_the_live_books(client, ketfolio):
    samples = {
        (sample.name.removeprefix("ketfolio_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(client.get("/metrics").text)
        for sample in family.samples
    }
    report = ketfolio("report", "--book", "main", "--json").json
    assert samples["book_equity", "main"] == report["equity"]
    assert samples["book_profit", "main"] == report["profit"]["total"]
    assert samples["book_orders", "paper", "rejected"] == samples[("healthy",)] == 1
    assert ("book_equity", "past") not in samples


@pytest.mark.parametrize("path", ["/", "/healthz", "/metrics", "/parts/policies"])
def test_foreign_host_headers_are_refused(client, path):
    for host in ("other.example", "localhost.other.example", "127.0.0.1.example:8642"):
        assert client.get(path, headers={"Host": host}).status_code == 400


@pytest.mark.parametrize("host", ["localhost:9000", "[::1]:8642", "bot.example"])
def test_loopback_and_allowed_names_are_served(client, host):
    assert client.get("/", headers={"Host": host}).status_code == 200


def test_pages_turn_without_losing_a_row_or_the_filter(client, ketfolio):
    seen, query = [], "?book=past&symbol=&since=2023-10-01&until="
    while query:
        page = client.get(f"/decisions{query}").text.replace("&amp;", "&")
        seen += re.findall(r'href="/decisions/past/([\d-]+)"', page)
        query = "".join(re.findall(r'href="([^"]*)">Older', page))
    listed = ketfolio("decisions", "list", "--book", "past", "--from", "2023-10-01", "--json").json
    assert seen == [row["date"] for row in reversed(listed)] and len(seen) > 30


def test_names_and_messages_are_escaped(client, home):
    with open_ledger(home) as ledger, ledger.write() as db:
        set_halt(db, Halt("", NOW, MARKUP))
    paths = ["/", "/books/main", "/decisions?book=main", f"/decisions/main/{HALTED}"]
    paths += ["/orders?until=2024-10-07&book=paper", '/orders?symbol="><b id="marked">']
    for path in (*paths, '/books/<b id="marked">', '/policies/<b id="marked">'):
        page = client.get(path).text
        assert "&lt;b id=" in page and "<b id=" not in page, path


@pytest.mark.parametrize(
    ("path", "status", "said"),
    [
        ("/books/mian", 404, "Did you mean main?"),
        ("/decisions/main/2001-01-01", 404, "There is no decision"),
        ("/decisions?since=soon", 400, "not valid: since"),
        ("/orders?page=0", 400, "not valid: page"),
        ("/parts/policy?name=../ketfolio.toml", 400, "cannot name"),
        ("/static/blocks.html", 404, "no such page"),
    ],
)
def test_a_wrong_address_gets_a_page_that_says_why(client, path, status, said):
    reply = client.get(path)
    assert reply.status_code == status and said in reply.text


def test_nothing_can_be_posted(client):
    assert client.post("/").status_code == 405


def test_an_empty_home_says_how_to_start_and_stays_empty(tmp_path, clock):
    client = TestClient(create_app(Home(tmp_path / "empty"), Settings(), clock), LOCAL)
    assert "ketfolio books add" in client.get("/").text
    assert all(client.get(path).is_success for path in ("/orders", "/healthz", "/metrics"))
    assert not (tmp_path / "empty").exists()


def test_pages_are_served_while_the_bot_is_writing(client, home):
    with open_ledger(home) as ledger, ledger.write() as db:
        set_halt(db, Halt("", NOW, "not yet committed"))
        assert "not yet committed" not in client.get("/").text
    assert "not yet committed" in client.get("/").text


def test_a_reader_that_holds_its_transaction_does_not_block_trading(ketfolio, home):
    with open_ledger(home) as ledger, ledger.read() as db:
        n_orders = db.exec_driver_sql("SELECT count(*) FROM orders").scalar()
        span = ("--from", "2024-11-01", "--to", "2024-11-20")
        assert not ketfolio("simulate", "buy-and-hold", *span, "--book", "more").code
        assert db.exec_driver_sql("SELECT count(*) FROM orders").scalar() == n_orders
    assert len(ketfolio("orders", "list", "--json").json) > n_orders


def test_a_slow_part_is_made_again_once_the_ledger_changes(client, home):
    assert "rotation" in client.get("/parts/policies").text
    with closing(sqlite3.connect(home.ledger_file)) as db, db:
        db.execute("UPDATE books SET name = 'renamed' WHERE name = 'rotation'")
    assert "renamed" in client.get("/parts/policies").text
