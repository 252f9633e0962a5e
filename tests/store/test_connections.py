"""The ways to reach PostgreSQL: through a pooler, with options of one's own, and by a list of hosts."""

import socket
from contextlib import closing

import psycopg
import pytest

from stream.errors import ConfigError, StoreError
from stream.store.backends import name_of, parse_url, postgres_engine
from stream.store.database import Store
from stream.store.probe import stored_plans
from tests.support.pgbouncer import pgbouncer
from tests.support.postgres import PASSWORD, PostgresServer

TIMEOUTS = {"lock_timeout": "20s", "idle_in_transaction_session_timeout": "1min"}


def settings_in_a_write(url, names):
    with closing(Store(url)) as store, store._transaction(lock="m") as connection:
        return {name: connection.exec_driver_sql(f"SHOW {name}").scalar() for name in names}


@pytest.fixture
def pooled(postgres):
    with pgbouncer(postgres) as port:
        yield postgres.database().replace(f":{postgres.port}/", f":{port}/")


@pytest.fixture
def down():
    """The address of a host that refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def test_replicas_share_a_store_through_pgbouncer(pooled):
    assert stored_plans(pooled, ["m"])[1] is None
    with closing(Store(pooled)) as one, closing(Store(pooled)) as other:
        for store in [one, other] * 10:  # often enough for the driver to want its statements prepared
            with store.write("m") as transaction:
                transaction.added_at_ms = 1
            assert store.model_names() == ["m"]
        assert one.id == other.id


def test_the_timeouts_hold_through_pgbouncer_and_do_not_reach_its_other_clients(pooled):
    assert settings_in_a_write(pooled, TIMEOUTS) == TIMEOUTS
    with psycopg.connect(pooled) as other:
        assert [other.execute(f"SHOW {name}").fetchone()[0] for name in TIMEOUTS] == ["0", "0"]


def test_options_of_ones_own_hold_beside_the_timeouts(postgres):
    expected = TIMEOUTS | {"work_mem": "7MB"}
    assert settings_in_a_write(f"{postgres.database()}?options=-c%20work_mem%3D7MB", expected) == expected


def test_of_several_hosts_the_one_that_takes_writes_is_used(postgres, down):
    url, standby = postgres.database(), PostgresServer()
    try:
        standby.execute(f"CREATE DATABASE {url.rpartition('/')[2]}")
        standby.execute("ALTER ROLE test SET default_transaction_read_only = on")
        listed = url.replace("@", f"@{down},127.0.0.1:{standby.port},")
        with closing(Store(listed)) as store, closing(Store(url)) as direct:
            assert store.id == direct.id and PASSWORD not in store.name
    finally:
        standby.remove()


def test_hosts_that_are_all_down_are_named_without_the_password(down):
    with pytest.raises(StoreError, match=down.partition(":")[2]) as caught:
        Store(f"postgresql://user:s3cret@{down},{down}/database?password=s3cret")
    assert "s3cret" not in str(caught.value)


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("user:s3cret@one,[::1]:6432/db", "user:***@/db?host=one,::1&port=5432,6432"),
        ("user@server:s3,cr/et@host/db", "user%40server:***@host/db"),
        ("user:s3cret@host/db?application_name=a@b", "user:***@host/db"),
    ],
)
def test_a_stores_name_has_its_hosts_and_no_password(url, name):
    assert name_of(parse_url(f"postgresql://{url}")) == f"postgresql://{name}"


@pytest.mark.parametrize(
    "url",
    [
        "user:a@s3cret@one:1,two:2/db",
        "user:a@s3cret,b@host/db",
        "user:a@s3cret?b@host/db",
        "user:a@s3cret?b=c@host/db",
        "user:a@s3cret/b@host/db",
        "host:5432/db?password=a@s3cret",
        "user:s3cret,host/db",
        "user:s3cret@one:1,/db",
        "user:s3cret@/db?host=one,two&port=1,2,3",
    ],
)
def test_a_url_that_could_be_misread_is_refused_unquoted(url):
    with pytest.raises(ConfigError) as caught:
        postgres_engine(parse_url(f"postgresql://{url}"))
    assert "s3cret" not in str(caught.value)
