"""Chromium, with a record of every error and request."""

from contextlib import contextmanager

import pytest

from tests.support.programs import program

WIDE, NARROW = {"width": 1240, "height": 900}, {"width": 390, "height": 800}


@contextmanager
def chromium():
    api = pytest.importorskip("playwright.sync_api", reason="install playwright (pip install playwright)")
    path = program("chromium")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])
        yield browser
        browser.close()


class Visit:
    """A tab that has opened a page and shown its verdict."""

    def __init__(self, browser, url, viewport=WIDE, ready="#verdict h1"):
        self.url, self.errors, self.requests = url, [], []
        # A zone far from UTC shows up any time that is drawn in the browser's own.
        self.page = browser.new_page(viewport=viewport, timezone_id="Pacific/Auckland")
        self.page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))
        self.page.on("pageerror", lambda error: self.errors.append(error.stack))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.goto(url)
        self.page.wait_for_selector(ready, state="attached")

    def text(self, selector):
        return self.page.text_content(selector)

    def assert_clean(self):
        assert self.errors == []
        assert [url for url in self.requests if not url.startswith((self.url, "data:"))] == []
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
