"""Stores that earlier versions wrote. Their reference files are gone."""

import pandas as pd
import pytest

from stream.store import migrations
from stream.store.database import Store
from stream.store.migrations.first_format import FirstFormatPlan
from stream.store.probe import stored_plans
from tests.store import shapes, stories
from tests.support.driver import NO_FILE
from tests.support.frames import assert_same_results
from tests.support.stores import FORMATS, connect, restore

pytestmark = pytest.mark.on_each_store


def each_in(folder):
    return pytest.mark.parametrize("stored", sorted(folder.glob("*.db.gz")), ids=lambda path: path.name)


def beside(stored, ending):
    return pd.read_parquet(stored.with_name(stored.name.replace("db.gz", ending)))


def assert_holds(results, then):
    """A later version may give more metrics. 0.1.0 also gave the gaps of groups of under five events."""
    is_withheld = then["metric"].str.endswith("_gap") & (then["count"] < 5)
    then.loc[is_withheld, ["value", "low", "high"]] = float("nan")
    now = then[["model", *stories.KEY]].merge(results)[then.columns]
    assert_same_results(now, then)


@each_in(FORMATS)
def test_every_format_opens_whole_and_carries_on(tmp_path, store_url, stored):
    """The fixture has judged and open windows, open incidents, an accepted change and pending labels."""
    restore(stored, tmp_path, store_url)
    driver = stories.driver_for(tmp_path, store_url, NO_FILE)
    assert_holds(driver.report().results, beside(stored, "parquet"))
    assert driver.findings().still_open

    stories.carry_on(driver)
    assert driver.closed() == dict.fromkeys(range(0, 600, 60), stories.EVENTS)
    assert (driver.findings().tally.events, driver.findings().tally.labels) == (10 * stories.EVENTS,) * 2
    assert set(driver.report().results.query("metric == 'label_coverage'")["value"]) == {1}
    incidents = driver.report().incidents.query("metric == 'psi' and kind == 'data'")
    assert incidents[["field", "note"]].to_numpy().tolist() == [["x", "intended"], ["y", ""]]
    assert incidents["cleared"].notna().all()
    driver.store.close()


@each_in(FORMATS / "shapes")
def test_a_model_of_each_shape_keeps_its_history_and_its_open_alerts(tmp_path, store_url, stored):
    restore(stored, tmp_path, store_url)
    driver, incidents = shapes.driver_for(tmp_path, store_url, NO_FILE), beside(stored, "incidents.parquet")
    assert_holds(shapes.tables(driver)["results"], beside(stored, "results.parquet"))
    assert_same_results(shapes.tables(driver)["incidents"][incidents.columns], incidents)
    assert set(incidents["kind"]) == {"data", "prediction", "fairness", "performance", "concept"}

    # One event moves no sum far, so only a detector that kept its state is still alerting after it.
    driver.produce_frame(shapes.events()[7 * shapes.EVENTS :][:1].drop(columns="true_kind"))
    rest = shapes.events()[shapes.LABELLED : shapes.SENT]
    driver.produce_frame(rest[["id", "true_kind"]], topic="labels")
    driver.wait(2)
    driver.skip(600)
    driver.wait(5)
    now = shapes.tables(driver)
    assert all(420 in driver.closed(model) for model in shapes.MODELS)
    assert now["incidents"].set_index("id").loc[incidents["id"], "cleared"].isna().all()
    sent = shapes.events()[: shapes.SENT]
    accuracy = now["results"].query("model == 'classes' and metric == 'accuracy'")["value"].dropna()
    assert list(accuracy) == pytest.approx(
        list((sent["kind"] == sent["true_kind"]).groupby(sent["timestamp"]).mean())
    )
    driver.store.close()


def test_a_probe_reads_an_old_store_and_leaves_it_so(tmp_path, store_url):
    restore(FORMATS / "0001.db.gz", tmp_path, store_url)
    assert list(stored_plans(store_url, ["m"])[1]) == ["m"]
    with connect(store_url) as connection:
        assert migrations.stored_version(connection) == "0001"


def test_a_migration_that_fails_leaves_the_store_as_it_was(tmp_path, store_url, monkeypatch):
    restore(FORMATS / "0001.db.gz", tmp_path, store_url)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(FirstFormatPlan, "decision_watches", lambda _: 1 / 0)
        Store(store_url)
    driver = stories.driver_for(tmp_path, store_url, NO_FILE)
    assert_holds(driver.report().results, pd.read_parquet(FORMATS / "0001.parquet"))
    driver.store.close()
