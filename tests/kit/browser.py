"""Pages in headless Chromium."""

import shutil
from contextlib import contextmanager

import pytest

PHONE, DESKTOP = 390, 1200


@contextmanager
def chromium():
    """Skips the test where there is no Chromium on the PATH."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


class Tab:
    """A page, with every error that it raised and every address that it asked for."""

    def __init__(self, browser, width=DESKTOP):
        self.page = browser.new_page(viewport={"width": width, "height": 800})
        self.page.set_default_timeout(180_000)
        self.errors, self.requests = [], []
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.on("console", lambda said: said.type == "error" and self.errors.append(said.text))
        self.page.on("request", lambda request: self.requests.append(request.url))

    def open(self, url):
        self.page.goto(url)
        return self.text()

    def text(self):
        """Once every part that the page fetches has come."""
        self.page.wait_for_load_state()
        self.page.locator("[data-fetch]").first.wait_for(state="detached")
        return self.page.inner_text("body")

    def count(self, selector):
        return self.page.locator(selector).count()

    def scrolls_sideways(self):
        return self.page.evaluate("() => document.documentElement.scrollWidth > innerWidth")
