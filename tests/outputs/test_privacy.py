"""No person's decision or label can be read off a figure, or worked out from several."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from tests.support.frames import in_windows, replay, values
from tests.support.tables import FIELDS, bank_reference

FAIR = {"fields": {"timestamp": "timestamp", "decision": "decision"}, "favourable": 1}


def people(**sizes):
    groups = np.repeat(list(sizes), list(sizes.values()))
    return pd.DataFrame({"x": 0.0, "g": groups, "decision": np.arange(len(groups)) % 2})


def page_data(report, tmp_path):
    report.save(tmp_path / "page.html")
    text = (tmp_path / "page.html").read_text(encoding="utf-8")
    return json.JSONDecoder().raw_decode(text, re.search(r'\{"models":', text).start())[0]["models"][0]


def test_no_gap_or_ratio_rests_on_a_baseline_of_one(table):
    bank = table("bank_marketing")
    report = replay(
        bank, bank_reference(bank), None, FIELDS, window="1mo", favourable=1, groups={"education": {}}
    )
    results = report.results
    few = results.query("metric == 'baseline' and count < 5")["start"]
    gaps = results[results["metric"].str.endswith("_gap")]
    assert len(few) and gaps[gaps["start"].isin(few)][["value", "low", "high"]].isna().all(axis=None)
    of_few = results.query("group != '' and count < 5 and metric not in ('share', 'baseline', 'too_small')")
    assert len(of_few) and of_few["value"].isna().all()
    assert results.query("metric == 'impact_ratio'")["value"].notna().any()


def test_a_small_baseline_is_too_small_to_judge_against():
    report = replay(
        in_windows(people(a=1, b=400)), people(a=100, b=100), groups={"g": {"baseline": "a"}}, **FAIR
    )
    assert values(report, "too_small", "g", "b") == [1]
    assert np.isnan(values(report, "impact_ratio", "g", "b") + values(report, "parity_gap", "g", "b")).all()


def rates_in(scrape):
    return {each.labels.get("group") for each in scrape.find("favourable_rate")}


@pytest.mark.parametrize(
    "sizes, shown",
    [
        ({"a": 100, "b": 20, "c": 1}, {None, "a"}),
        ({"a": 100, "b": 4, "c": 3}, {None, "a"}),
        ({"a": 100, "b": 20, "c": 5}, {None, "a", "b", "c"}),
        ({"a": 100, "b": 20, "unknown": 1}, {None, "a", "b"}),
        ({"a": 50, "b": 20, "new": 1}, {None, "a"}),
        ({"a": 3}, set()),
    ],
)
def test_the_total_less_the_other_groups_reveals_nobody_in_metrics(drive, sizes, shown):
    driver = drive(reference=people(a=100, b=100, c=100), groups={"g": {"baseline": "a"}}, **FAIR)
    driver.produce_frame(in_windows(people(**sizes)))
    driver.wait(2)
    driver.skip(120)
    assert rates_in(driver.scrape()) == shown
    assert {each.labels["group"] for each in driver.scrape().find("parity_gap")} == shown - {None, "a"}


def test_a_stray_in_other_is_taken_into_the_largest_groups_rate(drive):
    driver = drive(reference=people(a=100, b=100), groups={"g": {"baseline": "a"}}, **FAIR)
    driver.produce_frame(in_windows(pd.concat([people(a=500, b=400), people(new=1).assign(decision=1)])))
    driver.wait(2)
    driver.skip(120)
    assert [driver.scrape()("favourable_rate", group=group) for group in "ab"] == pytest.approx(
        [251 / 501, 0.5]
    )
    assert values(driver.report(), "favourable_rate", "g", "a") == [0.5]


def test_an_attributes_rate_less_its_intersections_reveals_nobody(drive):
    def crossed(*sizes):
        frame = people(**dict(zip(["fo", "fy", "mo", "my", "xo", "xy"], sizes, strict=True)))
        return frame.assign(sex=frame["g"].str[0], age=frame["g"].str[1])

    groups = {"groups": {"sex": {}, "age": {}}, "intersections": [["sex", "age"]]}
    driver = drive(reference=crossed(*[50] * 6), **groups, **FAIR)
    driver.produce_frame(in_windows(crossed(1, 90, 20, 80, 30, 70)))
    driver.wait(2)
    driver.skip(120)
    assert {each for each in rates_in(driver.scrape()) if each and "&" in each} == {"x & o", "x & y"}


def test_the_whole_period_less_the_other_windows_reveals_nobody_on_the_page(tmp_path):
    frame = in_windows(people(a=50, b=50), people(a=40, b=30), people(a=50, b=1), people(a=50, b=60))
    report = replay(frame, people(a=100, b=100), groups={"g": {"baseline": "a"}}, **FAIR)
    ((attribute,),) = (plan["attributes"] for plan in page_data(report, tmp_path)["detail"]["plans"])
    for group in attribute["groups"]:
        by_window = group["series"]["favourable_rate"]["value"][:4]
        assert [each is not None for each in by_window] == [True, False, False, True]
