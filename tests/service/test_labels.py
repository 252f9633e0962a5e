"""Labels on a topic of their own. Windows of 60 s, 5 s of grace, and a wait of 10 minutes."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream.errors import InputError
from stream.events.identity import to_ids
from stream.windows import decision_rows
from tests.support.driver import START_MS
from tests.support.frames import assert_same_results, in_windows, replay, values
from tests.support.scored import OUTPUTS, X, scored, with_ids

pytestmark = pytest.mark.on_each_store
FIELDS = {"id": "id", "timestamp": "timestamp", **OUTPUTS}
LABELS = {"topic": "labels", "wait": "10m", "fields": {"label": "label", "timestamp": "at"}}


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def start(drive, random):
    def started(reference=None, **labels):
        reference = scored(random, 8000) if reference is None else reference
        driver = drive(
            reference=reference, topics={"labels": 2}, fields=FIELDS, features=X, labels=LABELS | labels
        )
        driver.reference = reference
        return driver

    return started


def decisions(random, windows, rows=500, **changes):
    return with_ids(in_windows(*(scored(random, rows, **changes) for _ in range(windows)), every="1min"))


def label(driver, frame, after_s, partition=0):
    rows = frame[["id", "label"]].assign(at=frame["timestamp"] + pd.to_timedelta(after_s, unit="s"))
    driver.produce_frame(rows, partition, "labels")
    driver.wait(2)


def settle(driver):
    driver.wait(2)
    driver.skip(120)
    driver.wait(10)


def test_ids_hash_to_pinned_values():
    assert to_ids(pa.array(["a", "loan-000000000017", "", None])).tolist() == [
        1366353662778461286,
        2207669959950950369,
        0,
        0,
    ]


@given(st.lists(st.integers(0, 10**15), unique=True, min_size=1))
def test_an_id_is_the_same_however_it_is_spelt(numbers):
    spellings = (
        numbers,
        [float(each) for each in numbers],
        [f"{each}" for each in numbers],
        [f" {each}.0" for each in numbers],
    )
    (hashes,) = {tuple(to_ids(pa.array(each))) for each in spellings}
    assert len(set(hashes)) == len(numbers)


def test_early_repeated_and_corrected_labels_give_the_figures_of_labels_in_the_event(start, random):
    driver, frame = start(), decisions(random, 6, concept=1)
    shuffled = frame.sample(frac=1, random_state=0)
    label(driver, shuffled[:700].assign(label=1 - shuffled["label"]), 5)
    driver.produce_frame(frame.drop(columns="label"))
    driver.wait(2)
    for part, partition in ((shuffled[:2000], 1), (shuffled[1500:], 0)):
        driver.restart()
        label(driver, part, 30, partition)
    label(driver, shuffled[:100].assign(label=1 - shuffled["label"]), 1)  # older than what it would correct
    settle(driver)
    expected = replay(frame, driver.reference, X, FIELDS, window="1m")
    assert_same_results(driver.report().results, expected.results)
    assert "concept" in set(expected.incidents["kind"])
    assert (driver.scrape()("labels_total"), driver.scrape()("unmatched_labels")) == (4300, 0)
    from_file = replay(
        frame.drop(columns="label"),
        driver.reference,
        X,
        FIELDS,
        shuffled,
        window="1m",
        labels={"wait": "10m"},
    )
    assert_same_results(from_file.results, expected.results)


def test_labels_whose_delay_depends_on_the_outcome_raise_no_alert(start, random):
    driver, frame = start(), decisions(random, 10, 1000)
    driver.produce_frame(frame.drop(columns="label"))
    label(driver, frame[frame["label"] == 1], 10)
    settle(driver)
    assert (
        values(driver.report(), "label_rate") == [1] * 10
        and max(values(driver.report(), "label_coverage")) < 0.5
    )
    assert (driver.scrape()("diagnosis", state="awaiting_labels"), driver.scrape()("accuracy")) == (1, None)
    label(driver, frame[frame["label"] == 0], 500)
    settle(driver)
    assert driver.findings().incidents == [] and driver.report().diagnosis["m"].state == "no_drift"


def test_after_the_wait_a_window_is_judged_and_its_decisions_are_deleted(start, random):
    driver, frame = start(), decisions(random, 30, 20)
    driver.produce_frame(frame.drop(columns="label"))
    label(driver, frame[::2], 0)
    settle(driver)
    driver.skip(600)
    assert driver.scrape()("mature_window_end_timestamp_seconds") == START_MS / 1000 + 19 * 60
    assert driver.windows_with_ids() == 11
    label(driver, pd.concat([frame[1:2], frame[-1:].assign(id="nobody")]), 0)
    settle(driver)
    assert (driver.scrape()("expired_labels_total"), driver.scrape()("unmatched_labels")) == (1, 1)
    assert set(values(driver.report(), "label_coverage")) == {0.5}


def test_only_bad_outcomes_are_ever_reported(start, random):
    driver, frame = start(absent=0, fields={"timestamp": "at"}), decisions(random, 3)
    driver.produce_frame(frame.drop(columns="label"))
    label(driver, frame[frame["label"] == 1].assign(label=None), 10)
    settle(driver)
    assert np.isnan(values(driver.report(), "label_rate")).all()
    label(driver, frame[:1].assign(id="a later one"), 3600)
    settle(driver)
    driver.skip(600)
    assert values(driver.report(), "label_rate") == pytest.approx(
        frame.groupby("timestamp")["label"].mean().tolist()
    )


def test_a_repeated_decision_id_joins_once(start, random):
    driver, frame = start(), decisions(random, 2, 2).assign(id="same")
    driver.produce_frame(frame.drop(columns="label"))
    label(driver, frame[:1], 10)
    settle(driver)
    assert values(driver.report(), "label_coverage") == [0.5, 0]


def test_labels_that_stop_are_overdue_and_never_taken_for_good_outcomes(start, random):
    driver = start(absent=0, fields={"timestamp": "at"})
    driver.produce_frame(decisions(random, 30, 20).drop(columns="label"))
    settle(driver)
    driver.skip(1500)
    assert (driver.scrape()("labels_overdue"), driver.scrape()("label_rate")) == (1, None)
    driver.skip(8 * 86_400)
    driver.send(8 * 86_400, id="much later")
    settle(driver)
    assert driver.windows_with_ids() == 1


def test_a_backfill_of_labels_in_batches_loses_none(start, random):
    driver, frame = start(fields={"label": "label"}), decisions(random, 6, 200)
    driver.produce_frame(frame.drop(columns="label"))
    settle(driver)
    for part in (frame[:100], frame[100:]):
        label(driver, part, 0)
        driver.wait(60)
    assert values(driver.report(), "label_coverage") == [1] * 6
    assert driver.report().diagnosis["m"].state == "no_drift"


def test_an_outage_loses_no_label_that_is_in_kafka(start, random):
    driver, frame = start(), decisions(random, 2, 200)
    driver.produce_frame(frame.drop(columns="label"))
    settle(driver)
    driver.produce_frame(frame[["id", "label"]].assign(at=frame["timestamp"]), 0, "labels")
    driver.now_ms += 30 * 86_400_000
    driver.produce(29 * 86_400, count=3000, id="later")
    driver.restart()
    for _ in range(10):  # slow polls, so that batches are written before the labels' turn comes
        driver.now_ms += 1100
        driver.service.step()
    settle(driver)
    assert values(driver.report(), "label_coverage")[:2] == [1, 1]


def test_labels_that_match_nothing_are_not_taken_for_good_outcomes(random):
    frame = decisions(random, 2)
    settings = {"window": "1m", "labels": {"wait": "1m", "absent": 0, "fields": {"id": "id"}}}
    with pytest.raises(InputError, match="no label matches a decision"):
        replay(frame, frame, X, FIELDS, frame.assign(id="other"), **settings)


def test_the_label_baseline_is_learnt_once_and_survives_restarts(start, random):
    driver, frame = start(scored(random, 5000).drop(columns="label")), decisions(random, 5, 2000)
    driver.produce_frame(frame.drop(columns="label"))
    for part in np.split(np.arange(len(frame)), 5):
        label(driver, frame.iloc[part], 10)
        settle(driver)
        driver.restart()
    assert_same_results(
        driver.report().results, replay(frame, driver.reference, X, FIELDS, window="1m").results
    )
    assert abs(driver.scrape()("concept_shift_directional")) < 0.03


def test_past_the_limit_a_weighted_sample_is_kept(random, monkeypatch):
    monkeypatch.setattr(decision_rows, "MAX_PENDING", 20_000)
    frame, reference = decisions(random, 1, 200_000, base=-5), scored(random, 50_000, base=-5)
    settings = {"window": "1m", "labels": {"wait": "10m"}}
    first, second = (
        replay(each.drop(columns="label"), reference, X, FIELDS, frame, **settings)
        for each in (frame, frame[::-1])
    )
    assert_same_results(first.results, second.results)
    (rate,) = first.results.query("metric == 'label_rate'").itertuples()
    assert rate.count < 20_000 and rate.low < frame["label"].mean() < rate.high
    assert values(first, "label_coverage") == pytest.approx([1], abs=0.03)


@pytest.mark.parametrize("is_live", [True, False], ids=["as they happen", "as a backfill"])
def test_labels_that_come_after_the_wait_count_neither_here_nor_in_replay(start, random, is_live):
    """Half come at once. The rest, and corrections of the first, come three hours late."""
    driver, frame = start(), decisions(random, 4, 200)
    parts = [(frame[::2], 10), (frame[1::2], 10_800), (frame[::2].assign(label=1 - frame["label"]), 10_801)]
    labels = [
        part[["id", "label"]].assign(at=part["timestamp"] + pd.Timedelta(seconds=delay_s))
        for part, delay_s in parts
    ]
    labels.insert(1, labels[0][:1].assign(id="another's", at=frame["timestamp"][0] + pd.Timedelta("1h")))
    driver.produce_frame(frame.drop(columns="label"))
    for part in labels:
        driver.produce_frame(part, topic="labels")
        for _ in range(3 * is_live):
            driver.skip(700)
    for _ in range(3):
        driver.skip(700)

    from_file = replay(
        frame.drop(columns="label"),
        driver.reference,
        X,
        FIELDS,
        pd.concat(labels),
        window="1m",
        labels=LABELS,
    )
    assert values(from_file, "label_coverage") == [0.5] * 4
    assert values(from_file, "label_rate") == pytest.approx(
        list(frame[::2].groupby("timestamp")["label"].mean())
    )
    assert_same_results(driver.report().results, from_file.results)
    assert "801 labels matched no decision within the wait" in str(from_file)


def test_a_label_at_the_very_end_of_the_wait_counts_and_row_windows_have_no_deadline(random):
    frame = decisions(random, 1, 200)
    late_ms = pd.to_timedelta(np.arange(200) % 2, unit="ms")
    labels = frame.assign(at=frame["timestamp"] + pd.Timedelta("11min") + late_ms)
    for window, coverage in (("1m", 0.5), ("200 rows", 1)):
        report = replay(frame.drop(columns="label"), frame, X, FIELDS, labels, window=window, labels=LABELS)
        assert values(report, "label_coverage") == [coverage]


def test_until_a_label_has_matched_no_label_is_taken_for_a_good_outcome(start, random):
    driver, frame = start(absent=0, fields={"timestamp": "at"}), decisions(random, 3)
    driver.produce_frame(frame.drop(columns="label"))
    label(driver, frame.assign(id="spelt otherwise"), 3600)
    for _ in range(3):
        driver.skip(700)
    assert np.isnan(values(driver.report(), "label_rate")).all()
    assert driver.scrape()("mature_window_end_timestamp_seconds") is None


def test_a_label_within_the_wait_still_counts_after_its_window_was_judged_on_labels(start, random):
    driver, frame = start(), decisions(random, 1, 200)
    driver.produce_frame(frame.drop(columns="label"))
    label(driver, frame, 10)
    settle(driver)
    assert driver.scrape()("mature_window_end_timestamp_seconds")
    label(driver, frame.assign(label=1), 20)
    settle(driver)
    assert values(driver.report(), "label_rate") == [1]


def test_a_label_that_comes_before_its_decision_waits_and_an_old_one_expires(start, random):
    driver, frame = start(), decisions(random, 30, 20)
    driver.produce_frame(frame[:-20].drop(columns="label"))
    settle(driver)
    label(driver, pd.concat([frame[-20:], frame[:3].assign(id="nobody")]), 0)
    settle(driver)
    assert (driver.scrape()("expired_labels_total"), driver.scrape()("unmatched_labels")) == (3, 20)
    driver.produce_frame(frame[-20:].drop(columns="label"))
    settle(driver)
    assert values(driver.report(), "label_coverage")[-1] == 1


def test_old_decisions_are_kept_for_the_wait_by_the_wall_clock_too(start, random):
    driver, frame = start(), decisions(random, 1, 200)
    driver.produce_frame(frame.drop(columns="label"))
    label(driver, frame, 10)
    label(driver, frame[:1].assign(id="a later one"), 3600)
    settle(driver)
    label(driver, frame.assign(label=1), 20)
    settle(driver)
    assert values(driver.report(), "label_rate") == [1]
