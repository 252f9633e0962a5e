"""Listing, renaming, deleting and reprocessing stored models while the service runs."""

import pytest

from stream.errors import ConfigError
from stream.service.publishing import publish
from stream.service.upkeep import reprocess
from stream.sources.kafka.interface import TopicPartition
from stream.store import tables
from tests.support.driver import START_MS, normal_reference
from tests.support.frames import alerts, assert_same_results, minutes
from tests.support.processes import driftgauge

pytestmark = pytest.mark.on_each_store
SEGMENTED = {"segments": ["channel"]}


@pytest.fixture
def driver(drive, random):
    started = drive(reference=normal_reference().assign(channel="web"), models={"m": SEGMENTED, "other": {}})
    started.play(minutes(random, 0, 0, 2, 2, channel="web"))
    return started


def test_a_renamed_model_reads_on_with_all_that_it_had(driver, random, tmp_path):
    before, standing = driver.report().results, driver.standing()
    assert "already" in driftgauge("models", "rename", "m", "other", cwd=tmp_path, expect=2).stderr
    driftgauge("models", "rename", "m", "new", cwd=tmp_path)
    driver.play(minutes(random, 2, first=4, channel="web"))
    assert (
        driver.store.model_names() == ["new", "new/channel=web", "other"] and len(driver.closed("other")) == 5
    )
    assert "new: stored, but not in the config" in driftgauge("models", "list", cwd=tmp_path).stdout
    driver.restart({"new": SEGMENTED, "other": {}})
    driver.wait(2)
    driver.skip(120)
    assert_same_results(
        driver.report("new").results[: len(before)],
        before.assign(model="new").astype(before.dtypes.drop("model")),
    )
    assert driver.standing("new") == standing and driver.closed("new/channel=web") == driver.closed("other")


def test_a_deleted_model_leaves_no_row_and_does_not_come_back_by_itself(driver, random, tmp_path):
    driftgauge("models", "delete", "m", cwd=tmp_path, input="n\n", expect=1)
    assert len(driver.closed()) == 4
    driftgauge("models", "delete", "m", "--yes", cwd=tmp_path)
    assert "m" in {row.model for row in driver.store.oldest_news(9)}, "news that was waiting is still sent"
    publish(driver.store, driver.broker, None)
    driver.play(minutes(random, 2, first=4, channel="web"))
    with driver.store.read("other") as transaction:
        for table in (table for table in tables.metadata.sorted_tables if "model" in table.c):
            assert {row.model for row in transaction.connection.execute(table.select())} <= {"other"}
    assert driver.store.model_names() == ["other"] and len(driver.closed("other")) == 5
    assert driver.scrape()("status", model="m", state="ok") == 0


def test_reprocessing_judges_afresh_against_the_reference_in_force_and_counts_nothing_twice(
    driver, random, tmp_path
):
    minutes(random, 2, rows=4000).drop(columns="timestamp").to_csv(tmp_path / "new.csv")
    driftgauge("reference", "set", "new.csv", "--model", "other", cwd=tmp_path)
    reprocess("other", driver.config.models["other"], driver.store, START_MS + 130_000, driver.broker)
    driver.play(minutes(random, 2, first=4, channel="web"))
    driver.skip(120)
    assert driver.closed("other") == driver.closed() == dict.fromkeys(range(0, 300, 60), 400)
    assert driver.scrape()("events_total", model="other") == 2000
    assert set(alerts(driver.report("other"), "psi", "x")) == {""}
    assert driver.report("other").incidents["withdrawn"].tolist() == [True] and driver.standing()


def test_reprocessing_is_refused_when_the_topic_has_lost_those_events(driver):
    driver.broker.forget({TopicPartition("events", 0): 900})
    with pytest.raises(ConfigError, match="may have lost records"):
        reprocess("other", driver.config.models["other"], driver.store, START_MS + 120_000, driver.broker)
    assert len(driver.closed("other")) == 4
