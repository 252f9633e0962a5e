"""The saved page and the notebook view, in a browser."""

import numpy as np
import pandas as pd
import pytest

from stream.alerts.findings import Findings
from stream.events.tally import Tally
from stream.outputs.report import Report
from tests.support.browser import NARROW, WIDE, Visit, in_both
from tests.support.frames import in_windows, replay, values
from tests.support.marks import quick_first
from tests.support.reports import SETTINGS, report_of
from tests.support.tables import GERMAN_PSI

X = {"x": "numeric"}
CHARTS_FIT = """[...document.querySelectorAll('.js-plotly-plot')].filter((chart) => chart.clientWidth)
    .map((chart) => chart.querySelector('svg').width.baseVal.value <= chart.clientWidth)"""


def shifted(shifts, **settings):
    random = np.random.default_rng(0)
    frame = in_windows(*({"x": random.normal(shift, size=300)} for shift in shifts))
    return replay(frame, {"x": random.normal(size=3000)}, X, **settings)


@pytest.mark.parametrize("name", quick_first(2, SETTINGS))
def test_a_public_table_is_drawn_wide_narrow_and_in_print(table, open_report, name):
    report = report_of(name, table(name))
    tab = open_report(report)
    assert report.diagnosis["m"].evidence in tab.text("#verdict")
    for viewport in (WIDE, NARROW):
        tab.page.set_viewport_size(viewport)
        tab.page.wait_for_function(f"() => {CHARTS_FIT}.every(Boolean)")
        tab.assert_clean()
    tab.page.set_viewport_size(WIDE)
    tab.page.evaluate("dispatchEvent(new Event('beforeprint'))")
    tab.page.emulate_media(media="print")
    fits = tab.page.evaluate(CHARTS_FIT)
    assert len(fits) >= 5 and all(fits)
    tab.assert_clean()


@in_both
def test_the_figures_are_those_of_the_results_table(table, open_report):
    report = report_of("german_credit", table("german_credit"))
    tab = open_report(report)
    assert tab.text("#verdict h1") == "No drift, and no open alert."
    tab.page.select_option("#period", "now")
    for name, psi in GERMAN_PSI.items():
        tab.page.fill("#find", name)
        tab.page.click(f"#gallery a[href*='field={name}']")
        assert tab.text("#field-note").startswith(f"PSI {psi:.3f}")
        assert sum(tab.page.evaluate("byId('bins').data[2].x")) == pytest.approx(psi, abs=0.001)
    young = next(cells for name, cells in tab.rows("#groups").items() if name.startswith("<30"))
    assert young[0] == "70" and young[2].startswith(f"{values(report, 'impact_ratio', 'age', '<30')[-1]:.2f}")
    assert tab.page.locator("#groups tbody tr").count() == 2
    assert "1970" not in tab.page.inner_text("main")


@in_both
def test_a_cell_of_the_heat_map_shows_its_window(open_report):
    report = shifted([0, 0, 1, 0, 0])
    tab = open_report(report)
    tab.page.locator("#heat .nsewdrag").click(force=True)
    assert "2026-01-01 02:00 to 03:00 UTC" in tab.text("#fields-note")
    assert tab.text("#field-note").startswith(f"PSI {values(report, 'psi', 'x')[2]:.3f}")
    assert "02:00" in tab.text("#heat .xaxislayer-above")


def test_one_window_with_no_times_has_no_chart_of_time(open_report):
    frame = pd.DataFrame({"x": np.arange(500)})
    tab = open_report(replay(frame + 200, frame, X, window="500 rows"))
    assert tab.text("#verdict h1") == "Data drift, with 1 open change since window 1."
    assert tab.page.locator(".js-plotly-plot:visible").evaluate_all("all => all.map((x) => x.id)") == ["bins"]
    assert "1970" not in tab.page.inner_text("main")
    tab.assert_clean()


def test_a_report_with_no_window_is_not_green(open_report):
    tab = open_report(Report({"m": Findings([], [], Tally())}))
    assert tab.text("#verdict h1") == "No window was judged."
    assert tab.page.get_attribute("#verdict", "data-status") == "learning"
    tab.assert_clean()


def test_the_notebook_view_draws_inside_its_frame(browser, tmp_path):
    (path := tmp_path / "notebook.html").write_text(f"<meta charset=utf-8>{shifted([0, 1, 1])._repr_html_()}")
    tab = Visit(browser, path.as_uri(), ready="iframe")
    frame = tab.page.frame_locator("iframe")
    frame.locator("#bins .main-svg").first.wait_for()
    assert frame.locator("#verdict h1").text_content().startswith("Data drift, with 1 open change since")
    assert tab.page.evaluate("typeof Plotly") == "undefined"
    tab.assert_clean()


@in_both
def test_the_policy_stops_a_script_that_is_not_ours(open_report):
    tab = open_report(shifted([0]))
    tab.page.evaluate("document.body.append(el('script', {}, 'window.hasRun = true'))")
    assert tab.page.evaluate("window.hasRun") is None
