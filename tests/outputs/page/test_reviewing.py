"""What a risk reviewer reads: classes, groups, limits, the printed report and a comparison."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_recall_fscore_support

import stream
from tests.support.browser import in_both
from tests.support.frames import replay_weekly
from tests.support.programs import run_program
from tests.support.reports import report_of
from tests.support.scored import OUTPUTS, X, scored


def share(cell):
    return float(cell.partition("%")[0]) / 100


@pytest.fixture(scope="module")
def unfair():
    """Of seven regions, the last in the alphabet is refused for three weeks. The other attribute is calm."""
    random = np.random.default_rng(0)

    def rows(count, is_unfair=False):
        frame = scored(random, count, base=0.5)
        frame = frame.assign(
            age=random.choice(["old", "young"], count), region=random.choice(list("abcdefz"), count)
        )
        is_refused = is_unfair & (frame["region"] == "z") & (random.random(count) < 0.7)
        return frame.assign(decision=frame["decision"] * ~is_refused)

    weeks = [rows(4000, at >= 2) for at in range(5)]
    limits = {"psi": {"max": 0.25}, "impact_ratio": {"min": 0.8}, "gini": {"min": 0.3}}
    return replay_weekly(
        weeks, rows(20_000), X, OUTPUTS, favourable=1, groups={"age": {}, "region": {}}, limits=limits
    )


def test_flights_have_figures_by_class_and_their_busiest_airports_by_name(table, open_report):
    frame = table("nyc_flights")
    tab, after = open_report(report_of("nyc_flights", frame)), frame[frame["timestamp"] >= "2013-05-01"]
    names = sorted(after["label"].unique())
    precision, recall, *_ = precision_recall_fscore_support(after["label"], after["decision"], labels=names)
    shown = np.array([list(map(share, tab.rows("#classes")[name][1:])) for name in names])
    assert shown == pytest.approx(np.column_stack([precision, recall]), abs=0.001)
    assert tab.text("#concept-caption").startswith("Change in accuracy")
    tab.page.click("#gallery a:has(b:text-is('dest'))")
    assert set(frame["dest"].value_counts().index[:5]) <= set(tab.texts("#bins .ytick"))


@in_both
def test_the_worst_group_comes_first_and_is_marked_only_in_its_own_period(unfair, open_report):
    tab = open_report(unfair)
    assert "breaches the limit on Impact ratio. Fairness alerts are open for region z" in tab.text("#verdict")
    assert tab.chosen("#attribute") == "region" and tab.texts("#gaps-legend span")[0] == "z"
    assert "alert" in tab.texts("#groups tbody tr")[0] and tab.rows("#groups").keys() >= {
        "z\nunder the limit"
    }
    assert tab.texts("#groups tbody th")[0].startswith("z")
    tab.page.select_option("#period", "2025-12-29..2026-01-05")
    assert "alert" not in tab.text("#groups tbody")
    tab.assert_clean()


def test_each_limit_is_passed_breached_or_not_measurable(unfair, random, open_report):
    limits = open_report(unfair).rows("#limits")
    assert [cells[1].split()[1] for cells in limits.values()] == ["passed", "breached", "passed"]
    assert "for region z" in limits["Impact ratio"][1]
    unlabelled = [scored(random, 500).assign(label=np.nan) for _ in range(3)]
    tab = open_report(
        replay_weekly(unlabelled, scored(random, 2000), X, OUTPUTS, limits={"gini": {"min": 0.3}})
    )
    assert tab.rows("#limits")["Gini"][1] == "○ not measurable"


def test_the_printed_report_opens_with_what_a_committee_needs(unfair, open_report, tmp_path):
    tab = open_report(unfair)
    tab.page.emulate_media(color_scheme="dark")
    tab.page.pdf(path=tmp_path / "report.pdf", prefer_css_page_size=True)
    first, *rest = run_program("pdftotext", "-layout", tmp_path / "report.pdf", "-").split("\f")
    assert re.search(r"Model +m\n+ *Period +2025-12-29 to 2026-02-01.*\n+ *Reference +20,000 rows", first)
    assert re.search(
        r"Findings +1 change in this period, 1 of them critical.*Impact\s+ratio", first, re.DOTALL
    )
    assert "Changes" in first and "Next step" in first
    text = "".join(rest)
    assert all(re.search(rf"^ *{group} ", text, re.MULTILINE) for group in ("young", "old", *"abcdefz"))
    assert "features:" not in text and "See the evidence" not in first + text
    tab.page.evaluate("dispatchEvent(new Event('beforeprint'))")
    ticks = "ticks => ticks.map((tick) => tick.getBoundingClientRect()).map((box) => [box.left, box.right])"
    for chart in ("heat", "psi", "performance", "gaps"):
        edges = np.ravel(
            tab.page.evaluate(f"({ticks})([...byId('{chart}').querySelectorAll('.xtick text')])")
        )
        assert len(edges) and np.all(np.diff(edges) > 0), chart


@in_both
def test_a_comparison_has_its_own_words_and_what_the_terminal_shows(random, open_report):
    first, second = (
        scored(random, 3000, shift=shift).assign(sex=random.choice(["f", "m"], 3000)) for shift in (0, 1)
    )
    comparison = stream.compare(first, second)
    tab = open_report(comparison)
    assert tab.text("#verdict h1") == comparison.verdict
    listed = [f"{psi:>6}  {p:>7}  {what}" for what, (psi, p) in tab.rows("#differences").items()]
    assert listed == [line[2:] for line in repr(comparison).splitlines() if "→" in line] != []
    right = [own.eval("decision == label").mean() for own in (second, first)]
    assert list(map(share, tab.rows("#measures")["Accuracy"])) == pytest.approx(right, abs=0.001)
    assert tab.chosen("#attribute") == "sex"
    assert not re.search("alert|budget|window|no labels|1970", tab.page.inner_text("main"))
    tab.assert_clean()


def test_a_comparison_finds_columns_that_only_go_together_differently(random, open_report):
    x, noise = random.normal(size=(2, 3000))
    first = pd.DataFrame({"x": x, "y": x + noise})
    tab = open_report(stream.compare(first, first.assign(y=random.permutation(first["y"]))))
    assert "go together differently" in tab.text("#verdict h1") and len(tab.rows("#differences")) == 1
