import pytest

from tests.support.browser import WIDE, Visit, launched


@pytest.fixture(scope="module")
def browser(request):
    with launched(getattr(request, "param", "chromium")) as running:
        yield running


@pytest.fixture
def visit(browser):
    yield lambda url, viewport=WIDE: Visit(browser, url, viewport)
    for context in browser.contexts:
        context.close()


@pytest.fixture
def open_report(visit, tmp_path):
    def open_it(report, viewport=WIDE):
        report.save(tmp_path / "report.html")
        return visit((tmp_path / "report.html").as_uri(), viewport)

    return open_it
