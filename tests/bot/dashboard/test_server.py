import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest

from bot.dashboard.server import serving
from config.errors import SettingsError
from config.settings import Settings
from tests.kit.browser import PHONE, Tab, chromium


def test_it_listens_on_loopback_until_the_block_ends_and_refuses_a_busy_port(home):
    with serving(home, Settings(), port=0) as url:
        assert url.startswith("http://127.0.0.1:")
        assert "Live books" in httpx.get(url, trust_env=False).text
        port = int(url.rpartition(":")[2])
        with pytest.raises(SettingsError, match="in use"), serving(home, Settings(), port=port):
            pass
    with serving(home, Settings(), port=port) as again:
        assert again == url


def test_stopping_ends_a_part_that_is_being_made(home):
    before = set(psutil.Process().children())
    with ThreadPoolExecutor() as pool:
        with serving(home, Settings(), port=0) as url:
            asked = pool.submit(httpx.get, f"{url}/parts/metrics?name=past", trust_env=False)
            while not (asked.done() or set(psutil.Process().children()) - before):
                time.sleep(0.01)
        assert "could not be made" in asked.result().text
    assert not set(psutil.Process().children()) - before


def test_a_review_in_a_browser_leaves_the_process_small(home):
    command = [sys.executable, "-m", "cli", "--home", home.root, "dashboard", "--port", "0"]
    with chromium() as browser, subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as run:
        try:
            url = re.search(r"http://[\d.:]+\d", run.stdout.readline())[0]
            review(Tab(browser, PHONE), url)
            process = psutil.Process(run.pid)
            assert process.memory_info().rss < 150e6 and not process.children()
        finally:
            run.terminate()
    assert run.returncode == 0


def review(tab, url):
    def follow(link):
        with tab.page.expect_navigation():
            tab.page.get_by_text(link, exact=True).locator("visible=true").first.click()
        text = tab.text()
        assert not tab.scrolls_sideways(), link
        return text

    assert "Simulated history" in tab.open(url)
    book = follow("rotation")
    assert "After costs, rotation trailed equal-weight" in book and "Serenity index" in book
    assert tab.count(".plot .plot-container") == 4
    assert "Confirmed." in follow("2024-11-22")
    assert "Holds the funds that rose most" in follow("The policy")
    follow("Orders")
    tab.page.select_option("[name=book]", "paper")
    tab.page.fill("[name=until]", "2024-10-07")
    assert '<b id="marked">' in follow("Filter")
    assert tab.count("tbody tr") == 5 and not tab.count("#marked")
    assert not tab.errors
    assert all(asked.startswith((url, "data:")) for asked in tab.requests)
