import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from stream.errors import ConfigError, StoreError
from stream.pipeline import memory
from stream.service import registry
from stream.store import backends, migrations, tables, windows
from stream.store.database import Store
from stream.store.probe import stored_plans
from tests.support.frames import in_windows, replay
from tests.support.stores import connect

pytestmark = pytest.mark.on_each_store


def test_the_migrations_make_the_tables(store_url):
    Store(store_url).close()
    with connect(store_url) as connection:
        context = MigrationContext.configure(connection, opts={"version_table": migrations.VERSION_TABLE})
        assert compare_metadata(context, tables.metadata) == []


def test_a_store_from_a_newer_version_is_refused(store_url):
    Store(store_url).close()
    with connect(store_url) as connection:
        connection.execute(text(f"UPDATE {migrations.VERSION_TABLE} SET version_num = '0099'"))
    with pytest.raises(StoreError, match="format 0099, from a newer driftgauge"):
        Store(store_url)


def test_writers_take_turns_and_first_starts_agree(store_url):
    ids = set()

    def count():
        store = Store(store_url)
        ids.add(store.id)
        for _ in range(30):
            with store.write("m") as transaction:
                transaction.added_at_ms = 1
                transaction.tally.events += 1
        store.close()

    threads = [threading.Thread(target=count) for _ in range(4)]
    for act in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            act(thread)
    with Store(store_url).read("m") as transaction:
        assert (transaction.tally.events, len(ids)) == (120, 1)


def test_starts_at_one_moment_all_open_a_new_sqlite_file(tmp_path):
    with ThreadPoolExecutor(4) as threads:
        for at in range(60):
            stores = list(threads.map(Store, [f"sqlite:///{tmp_path}/{at}.db"] * 4))
            assert len({store.id for store in stores}) == 1
            for store in stores:
                store.close()


def test_a_long_wait_for_the_lock_is_named(store_url, monkeypatch):
    monkeypatch.setattr(backends, "_LOCK_WAIT_S", 0.1)
    with (
        closing(Store(store_url)) as store,
        store.write("m"),
        pytest.raises(StoreError, match="locked by another process"),
        store.write("m"),
    ):
        pass


def test_a_probe_finds_the_plans_and_makes_no_store(drive, store_url):
    assert [stored_plans(store_url, ["m"])[1] for _ in range(2)] == [None, None]
    drive()
    name, configs = stored_plans(store_url, ["m", "other"])
    assert list(configs) == ["m"] and "test-password" not in name


def test_a_wrong_password_is_one_line_without_it(postgres):
    with pytest.raises(StoreError, match="password authentication failed") as error:
        Store(postgres.database().replace("test-password", "hunter2"))
    assert "hunter2" not in str(error.value) and "\n" not in str(error.value)


def test_retention_counts_back_from_the_watermark(drive):
    driver = drive(retention="5m", wall_s=400 * 86_400)
    for minute in range(10):
        driver.send(60 * minute)
    driver.skip(120)
    driver.skip(60)
    assert list(driver.closed()) == [300, 360, 420, 480, 540]
    driver.send(10, count=2)
    driver.send(310)
    scrape = driver.scrape()
    assert (scrape("rejected_events_total", reason="deleted_window"), scrape("events_total")) == (2, 11)


def test_open_windows_are_limited(drive, monkeypatch):
    monkeypatch.setattr(windows, "MAX_OPEN_WINDOWS", 3)
    driver = drive(grace="1h")
    for minute in (0, 1, 2, 3, 1):
        driver.send(60 * minute)
    assert (
        driver.scrape()("rejected_events_total", reason="too_many_windows"),
        driver.scrape()("events_total"),
    ) == (1, 4)


def test_other_limits_are_refused_by_name(drive, monkeypatch):
    many = in_windows({"c": [f"v{at}" for at in range(50_001)], "decision": 1})
    with pytest.raises(ConfigError, match="50,001 categories"):
        replay(many, many, {"c": "categorical"})
    with pytest.raises(ConfigError, match="50,001 groups"):
        replay(many, many, None, {"decision": "decision"}, favourable=1, groups={"c": {}})
    with pytest.raises(ConfigError, match="50,001 values"):
        replay(many, many, None, {"decision": "decision"}, segments=["c"])
    with pytest.raises(ConfigError, match="32 objects deep"):
        replay(many, many, {"c": {"type": "numeric", "from": "a." * 32 + "b"}})
    monkeypatch.setattr(memory, "MAX_WINDOWS", 100)
    with pytest.raises(ConfigError, match="over 100 windows"):
        replay(many, many, None, {"decision": "decision"}, window="1 row")
    monkeypatch.setattr(registry, "MAX_SERIES", 10)
    assert "series" in drive().scrape().find("failure_info")[0].labels["cause"]
