"""Chromium and Firefox, with a record of every error and request."""

from contextlib import contextmanager

import pytest

from tests.support.programs import program

WIDE, NARROW = {"width": 1240, "height": 900}, {"width": 390, "height": 800}


in_both = pytest.mark.parametrize("browser", ["chromium", "firefox-esr"], indirect=True)


@contextmanager
def launched(name="chromium"):
    api = pytest.importorskip("playwright.sync_api", reason="install playwright (pip install playwright)")
    path = program(name)
    with api.sync_playwright() as playwright:
        if name == "chromium":
            browser = playwright.chromium.launch(
                executable_path=path, args=["--disable-gpu", "--disable-quic"]
            )
        else:  # this channel speaks WebDriver BiDi, which a stock Firefox understands
            browser = playwright.firefox.launch(executable_path=path, channel="moz-firefox")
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

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def rows(self, table):
        """The cells of each row, by the row's name."""
        cells = "rows => rows.map((row) => [...row.cells].map((cell) => cell.innerText))"
        return {name: rest for name, *rest in self.page.locator(f"{table} tbody tr").evaluate_all(cells)}

    def chosen(self, menu):
        return self.page.locator(menu).evaluate("menu => menu.selectedOptions[0].text")

    def assert_clean(self):
        assert self.errors == []
        assert [
            url for url in self.requests if not url.startswith((self.url.partition("#")[0], "data:"))
        ] == []
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
