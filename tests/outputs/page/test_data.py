"""What the page holds, and what it must not."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from stream.errors import DriftgaugeError
from stream.metrics.keys import Key
from stream.outputs.page.detail import periods_in
from stream.outputs.page.document import report_page
from stream.outputs.page.outline import PAGE_CELLS
from stream.plan.tumbling import Window
from tests.support.frames import in_windows, replay

HOUR_MS = 3_600_000


def data_of(html):
    return re.search(r'<script id="data" type="application/json">(.*?)</script>', html)[1]


def test_pooling_keeps_every_event_and_a_brief_alert():
    random = np.random.default_rng(0)
    frame = in_windows(*({"x": random.normal(3 * (at == 301), size=200)} for at in range(600)))
    (judged,) = replay(frame, {"x": random.normal(size=5000)}, {"x": "numeric"})._models["m"].by_plan
    periods, key = periods_in(judged, [], PAGE_CELLS), Key("psi", "x")
    assert periods.columns.stop == 100
    np.testing.assert_allclose(periods.summaries[periods.columns].sum(axis=0), judged.summaries.sum(axis=0))
    assert not judged.verdicts[311].alerting[0]
    assert 50 in periods.alerts(key) and periods.ratios[key][50] == 1 > judged.verdicts[305].ratios[0]


@pytest.mark.parametrize("models, windows", [(1, 10_000), (20, 100)])
def test_200_features_stay_under_10_mb(models, windows):
    random = np.random.default_rng(0)
    reference = pd.DataFrame(random.normal(size=(2000, 200))).add_prefix("feature_")
    frame = in_windows(reference[:1000] + 1)
    found = replay(frame, reference, dict.fromkeys(reference, "numeric"))._models["m"]
    (one,) = found.by_plan
    long = replace(
        one,
        windows=[Window(at * HOUR_MS, (at + 1) * HOUR_MS) for at in range(windows)],
        summaries=np.broadcast_to(one.summaries, (windows, one.summaries.shape[1])),
        verdicts=one.verdicts * windows,
        label_verdicts=one.label_verdicts * windows,
    )
    html = report_page({f"m/{at}": replace(found, by_plan=[long]) for at in range(models)})
    assert len(html.encode()) < 10_000_000
    (plan,) = json.loads(data_of(html))["models"][0]["detail"]["plans"]
    assert plan["windows"] == windows
    assert len(plan["fields"]) == 200 or any("no room" in line for line in plan["blindSpots"])


def test_no_single_event_is_shown():
    def rows(names, labels):
        return {"who": names, "score": np.arange(len(names), dtype=float), "label": labels}

    reference = rows(["common"] * 499 + ["seen-once"], np.arange(500.0) + np.tile([1, -1], 250))
    frame = in_windows(reference, rows(["never-seen"], [7777.0]))
    fields = {"score": "score", "label": "label"}
    text = data_of(
        report_page(replay(frame, reference, {"who": "categorical"}, fields, task="regression")._models)
    )
    assert "common" in text and "seen-once" not in text and "never-seen" not in text
    (plan,) = json.loads(text)["models"][0]["detail"]["plans"]
    assert all(field["psi"][1] is None and not any(field["shares"][1]) for field in plan["fields"])
    assert {series["value"][1] for series in plan["performance"]} == {None}


def test_a_page_that_cannot_be_written_says_so(tmp_path):
    (tmp_path / "taken.html").mkdir()
    with pytest.raises(DriftgaugeError, match="cannot be written"):
        replay(in_windows({"x": range(9)}), {"x": range(9)}, {"x": "numeric"}).save(tmp_path / "taken.html")
