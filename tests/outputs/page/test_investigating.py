"""What someone on call does with the page: follows links, picks periods, and sets models side by side."""

import numpy as np
import pandas as pd
import pytest

from stream.outputs.report import Report
from tests.support.browser import NARROW, in_both
from tests.support.frames import in_windows, replay, replay_weekly
from tests.support.reports import report_of
from tests.support.scored import OUTPUTS, X, scored


def story(shifts, **settings):
    random = np.random.default_rng(0)
    weeks = [scored(random, 1000, shift=shift) for shift in shifts]
    return replay_weekly(weeks, scored(random, 5000), X, OUTPUTS, **settings)


@pytest.fixture(scope="module")
def episode():
    """x moves for three weeks, and comes back."""
    return story([0, 0, 1, 1, 1, *[0] * 12])


@pytest.fixture(scope="module")
def bikes(table):
    return report_of("bike_sharing", table("bike_sharing"), window="1w")


def test_seven_models_are_listed_worst_first_and_can_be_searched(open_report):
    calm, moved = story([0, 0, 0])._models["m"], story([0, 2, 2])._models["m"]
    tab = open_report(Report({**{f"m/shop={at}": calm for at in range(6)}, "z": moved}))
    assert tab.texts("#models b")[0] == tab.text("#verdict .model") == "z"
    tab.page.fill("#find-model", "P=4")
    assert tab.texts("#models b") == ["m/shop=4"]


@in_both
def test_the_view_is_in_the_address(episode, open_report, visit):
    tab = open_report(Report({"a": episode._models["m"], "b": story([0, 0, 0])._models["m"]}))

    def view(own):
        return own.text("#verdict .model"), own.text("#field-name"), own.chosen("#period")

    tab.page.click("#models a:has(b:text-is('b'))")
    tab.page.click("#gallery a:has(b:text-is('y'))")
    before = view(tab)
    tab.page.select_option("#period", "now")
    after = view(tab)
    assert after[:2] == ("b", "y") and after[2].startswith("the latest") and before != after
    assert view(visit(tab.page.evaluate("location.href"))) == after
    tab.page.reload()
    assert view(tab) == after
    tab.page.evaluate("history.back()")
    tab.page.wait_for_selector("#period option:checked:has-text('whole period')", state="attached")
    assert view(tab) == before
    tab.assert_clean()


@in_both
def test_a_change_that_has_cleared_shows_its_own_period_and_then_now(episode, open_report):
    (change,) = episode.changes.itertuples()
    tab = open_report(episode)
    tab.page.click("#changes .evidence")
    assert tab.text("#field-name") == "x" and tab.chosen("#period").startswith(f"{change.began:%Y-%m-%d}")
    assert float(tab.text("#field-note").split()[1].rstrip(",")) > 0.1
    tab.page.click("#focus a:text('See now')")
    assert tab.text("#field-name") == "x" and float(tab.text("#field-note").split()[1].rstrip(",")) < 0.05
    tab.assert_clean()


def test_every_incident_is_a_link_to_a_chart_that_shows_its_alert(table, open_report):
    tab = open_report(report_of("bank_marketing", table("bank_marketing")))
    views = tab.page.evaluate(
        "models[0].detail.changes.flatMap((own) => own.incidents).map((own) => [own.id, own.view.section])"
    )
    sections = {section: incident for incident, section in views}
    assert {"fields", "performance", "concept", "watches"} <= set(sections)
    marked = "chart => chart.data.some((trace) => trace.marker?.symbol === 'diamond' && trace.x.length)"
    for section, incident in sections.items():
        tab.page.evaluate(f"location.hash = 'model=m&incident={incident}'")
        tab.page.wait_for_selector(f"#focus:has-text('Incident #{incident}:')")
        assert tab.page.is_visible(f"#changes a[href$='incident={incident}']")
        assert tab.page.evaluate("document.activeElement.id").startswith(section.removesuffix("s"))
        if chart := {"fields": "#psi", "performance": "#performance", "watches": "#evidence"}.get(section):
            assert tab.page.locator(chart).evaluate(marked)
    tab.assert_clean()


@in_both
def test_one_year_is_set_against_another(table, bikes, open_report):
    frame, tab = table("bike_sharing"), open_report(bikes)
    tab.page.select_option("#period", label="2012")
    tab.page.select_option("#against", label="2011 (partly the reference)")
    weeks = frame["timestamp"].dt.tz_localize(None).dt.to_period("W").dt.start_time
    errors = (frame["score"] - frame["label"]).abs().groupby(weeks.dt.year).mean()
    shown = [float(cell.split()[0]) for cell in tab.rows("#measures")["Mean absolute error"][:2]]
    assert shown == pytest.approx([errors[2012], errors[2011]], abs=0.06)
    assert "between the two" in tab.text("#field-note") and "2011" in tab.text("#concept-legend")
    tab.assert_clean()


def test_a_partial_window_and_the_reference_period_are_marked_and_not_quoted(bikes, open_report):
    tab = open_report(bikes)
    periods = tab.texts("#period option")
    assert (
        "the latest: 2012-12-24 to 2012-12-30" in periods and "2012-12-31 to 2013-01-06 (partial)" in periods
    )
    assert "2011-03-07 to 2011-03-13 (reference period)" in periods
    assert tab.chosen("#period").startswith("the whole period: 2011-12-26")
    assert "open change since 2012-0" in tab.text("#verdict h1") and "As of 2012-12-30" in tab.text(
        "#verdict"
    )


@in_both
def test_a_champion_is_set_against_its_challenger(open_report):
    random = np.random.default_rng(0)
    reference, weeks = scored(random, 5000), [scored(random, 1000) for _ in range(3)]
    guessing = [own.assign(decision=random.integers(0, 2, 1000)) for own in weeks]
    found = {
        name: replay_weekly(own, reference, X, OUTPUTS)._models["m"]
        for name, own in (("champion", weeks), ("challenger", guessing))
    }
    tab = open_report(Report(found))
    tab.page.click("#models a:has(b:text-is('champion'))")
    tab.page.select_option("#versus", "challenger")
    right = [pd.concat(own).eval("decision == label").mean() for own in (weeks, guessing)]
    shown = [float(cell.partition("%")[0]) / 100 for cell in tab.rows("#measures")["Accuracy"][:2]]
    assert shown == pytest.approx(right, abs=0.001) and "challenger" in tab.text("#performance-legend")
    tab.assert_clean()


@pytest.mark.parametrize("pick", ["model=nobody", "period=2031-01-01..2031-04-01", "change=99"])
def test_an_address_that_asks_for_what_is_not_there_says_so(episode, open_report, pick):
    tab = open_report(episode)
    tab.page.evaluate(f"location.hash = '{pick}'")
    tab.page.wait_for_selector(f"#focus:has-text('does not hold the {pick.partition('=')[0]}')")


def test_a_feed_that_stopped_is_drawn_at_zero_and_the_verdict_agrees_with_it(table, open_report):
    tab = open_report(report_of("bank_marketing", table("bank_marketing"), limits={"auc": {"min": 0.97}}))
    first = tab.texts("#changes > li")[0]
    assert "the feed is broken" in first and "Began 2008-10-01" in first
    assert tab.text("#verdict .step").removeprefix("Next step ") in first
    tab.page.click("#changes .evidence >> nth=0")
    drawn = tab.page.evaluate("byId('watch-chart').data.find((trace) => trace.mode === 'lines+markers')")
    assert [y for x, y in zip(drawn["x"], drawn["y"], strict=True) if x.startswith("2008-09")] == [0, 0]


def test_long_names_are_whole_and_can_be_searched(random, open_report):
    names = [f"{'customer_transaction_history_' * 2}rolling_mean_days_{at:04}" for at in range(150)]
    reference = pd.DataFrame(random.normal(size=(2000, 150)), columns=names)
    moved = reference.assign(**{names[77]: reference[names[77]] + 3})
    tab = open_report(replay(in_windows(moved, moved), reference, dict.fromkeys(names, "numeric")))
    assert tab.text("#field-name") == tab.texts("#gallery b")[0] == tab.texts("#heat .ytick")[0] == names[77]
    tab.page.fill("#find", "0142")
    assert tab.texts("#gallery b") == tab.texts("#heat .ytick") == [names[142]]
    tab.assert_clean()


@in_both
def test_focus_stays_where_the_keyboard_left_it(episode, open_report):
    tab = open_report(episode)
    for selector in ("#gallery a:has(b:text-is('y'))", "#changes .unfold"):
        tab.page.focus(selector)
        tab.page.keyboard.press("Enter")
        assert tab.page.locator(selector).evaluate("link => link === document.activeElement")
    assert tab.text("#field-name") == "y" and tab.page.is_visible("#changes .incidents")


def test_names_stay_in_sight_on_a_phone(table, open_report):
    tab = open_report(report_of("german_credit", table("german_credit")), NARROW)
    name = tab.page.locator("#groups tbody th").first
    before = name.bounding_box()["x"]
    assert (
        tab.page.locator("#groups .scrolls").evaluate("box => (box.scrollLeft = 9999, box.scrollLeft)") > 100
    )
    assert name.bounding_box()["x"] == before


def test_the_dark_theme_reaches_the_charts(episode, open_report):
    tab = open_report(episode)
    colours = "['#verdict', '#bins svg'].map((own) => "
    colours += "getComputedStyle(document.querySelector(own)).backgroundColor)"
    assert tab.page.evaluate(colours) == ["rgb(255, 255, 255)"] * 2
    tab.page.emulate_media(color_scheme="dark")
    tab.page.wait_for_function(f"() => !{colours}.includes('rgb(255, 255, 255)')")
    card, chart = tab.page.evaluate(colours)
    assert card == chart and max(map(int, card[4:-1].split(","))) < 64
