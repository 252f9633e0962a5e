"""Users' names stay text in the page, in Prometheus labels and in CSV cells."""

import numpy as np
import pandas as pd
import pytest

from stream.outputs.report import Report
from tests.support.driver import START_MS

FIELD, ATTRIBUTE, MODEL = "=1+<b>x</b>&amp;", "@<i>a</i>", "m/</script><u>$data"
VALUES = ["</script><img src=x onerror=alert(1)>", '<a href="#x">%{y}</a>', '=SUM(1,2)"\\\n} 1', "__proto__"]


@pytest.fixture
def driver(drive):
    random = np.random.default_rng(0)

    def rows(count, chances):
        names = random.choice(VALUES, count, p=chances)
        outcomes = {name: random.integers(0, 2, count) for name in ("decision", "label")}
        return pd.DataFrame({FIELD: names, ATTRIBUTE: names, **outcomes})

    started = drive(
        reference=rows(4000, None),
        features={FIELD: "categorical"},
        fields={name: name for name in ("timestamp", "decision", "label")},
        favourable=1,
        groups={ATTRIBUTE: {}},
    )
    for minute in range(3):
        started.produce_frame(rows(1000, [0.7, 0.1, 0.1, 0.1]).assign(timestamp=START_MS + minute * 60_000))
        started.wait(1)
    started.skip(120)
    return started


def test_in_the_page(driver, open_report):
    tab = open_report(Report({MODEL: driver.findings(), "other": driver.findings()}))
    assert tab.text("#verdict .model") == MODEL and tab.text("#field-name") == FIELD
    assert FIELD in tab.text("#changes") and VALUES[0] in tab.text("#groups")
    assert FIELD in tab.page.locator("#heat .ytick").all_text_contents()
    assert VALUES[1] in tab.page.locator("#bins .ytick").all_text_contents()
    for chart, point, text in (
        (
            "bins",
            "{curveNumber: 1, pointNumber: 0}",
            tab.page.evaluate("planOf(details.get(view.get('model'))).fields[0].bins[0]"),
        ),
        ("timeline", "{curveNumber: 2, pointNumber: 0}", FIELD),
        ("gaps", "{curveNumber: 1, pointNumber: 0}", tab.text("#gaps-legend span")),
    ):
        tab.page.evaluate(f"Plotly.Fx.hover('{chart}', [{point}])")
        assert text in tab.text(f"#{chart} .hovertext")
    tab.page.hover("#heat .nsewdrag", position={"x": 20, "y": 10}, force=True)
    assert FIELD in tab.text("#heat .hovertext")
    assert tab.page.locator("main :is(img, a[href='#x'], u, script)").count() == 0
    tab.assert_clean()


def test_in_prometheus_labels(driver):
    scrape = driver.scrape()
    assert scrape("psi", field=FIELD) > 0.25
    assert {sample.labels["group"] for sample in scrape.find("share", field=ATTRIBUTE)} == set(VALUES)


def test_in_csv_cells(driver, tmp_path):
    driver.report().save(tmp_path / "out.csv")
    cells = set(pd.read_csv(tmp_path / "out.csv")[["field", "group"]].fillna("").to_numpy().ravel())
    assert {f"'{FIELD}", f"'{ATTRIBUTE}", f"'{VALUES[2]}", VALUES[0], VALUES[1]} <= cells
    assert not any(cell.startswith(("=", "@")) for cell in cells)
