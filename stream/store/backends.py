"""All that differs between SQLite and PostgreSQL: connecting, locking, and how they fail."""

import re
import sqlite3
import time
import zlib
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select, text
from sqlalchemy.exc import ArgumentError

from stream.errors import ConfigError, StoreError, install

_LOCK_WAIT_S = 20
_FROZEN_S = 60
_WAL_TRIES = 3
_LOCK_NOT_AVAILABLE = "55P03"
_LOCK_SPACE = 0x64726966  # keeps our advisory locks apart from other programs'
_POSTGRES_SETTINGS = {
    "connect_timeout": "10",
    "tcp_user_timeout": "30000",
    "keepalives_idle": "30",
    "application_name": "driftgauge",
}
# The user and password end where SQLAlchemy takes them to end.
_SERVER_URL = re.compile(r"(?P<start>[\w+]+://(?P<login>[^:/]*(?::[^@]*)?@)?)(?P<hosts>[^/?]*)(?P<rest>.*)")
_HOST = re.compile(r"(?:\[(?P<ipv6>[^]@]+)\]|(?P<name>[^:@]+))(?::(?P<port>\d+))?")
# No timeout of the server's covers a client that freezes in the middle of a statement.
_END_FROZEN_HOLDER = text("""
    SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND (classid::bigint << 32 | objid::bigint) = :key
      AND datname = current_database() AND usename = current_user
      AND wait_event_type = 'Client' AND state_change < now() - make_interval(secs => :frozen_s)
""")


def engine_for(url: URL) -> Engine:
    """An engine for SQLite or else PostgreSQL, with the settings that `begin` relies on."""
    return _sqlite_engine(url) if url.get_backend_name() == "sqlite" else postgres_engine(url)


def begin(connection: Connection, lock: str | None) -> None:
    """With a lock's name, as its only holder. With none, as a reader of one moment."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN" if lock is None else "BEGIN IMMEDIATE")
    elif lock is None:
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
    else:  # advisory, since a new model has no row to lock yet
        _take_lock(connection, lock_key(lock))


def lock_key(name: str) -> int:
    """The number of PostgreSQL's advisory lock for that name."""
    return _LOCK_SPACE << 32 | zlib.crc32(name.encode())


def _take_lock(connection: Connection, key: int) -> None:
    if not connection.scalar(select(func.pg_try_advisory_xact_lock(key))):
        connection.execute(_END_FROZEN_HOLDER, {"key": key, "frozen_s": _FROZEN_S})
        connection.execute(select(func.pg_advisory_xact_lock(key)))


def parse_url(url: str) -> URL:
    """Takes libpq's list of hosts too. A bad URL is refused unquoted, as it may hold a password."""
    with suppress(ArgumentError, ValueError):
        return make_url(url) if url.startswith("sqlite") else _server_url(url)
    raise ConfigError("store: this is not a URL. Percent-encode any @, :, / or ? in its password.")


def _server_url(url: str) -> URL:
    if not (parts := _SERVER_URL.fullmatch(url)):
        raise ValueError
    # With a bare @ in a password, before the host or in the query, a part of it could pass for the host or
    # the database, and be printed.
    beyond_login = re.sub(r"(/[^@?]*\?)\w+=.*", r"\1", parts["hosts"] + parts["rest"])
    if "@" in beyond_login or re.search(r"[?&]\w*password=", parts["login"] or ""):
        raise ValueError
    if "," not in parts["hosts"]:
        return make_url(url)
    hosts = [found for host in parts["hosts"].split(",") if (found := _HOST.fullmatch(host))]
    if len(hosts) <= parts["hosts"].count(","):
        raise ValueError
    return make_url(parts["start"] + parts["rest"]).update_query_dict(
        {
            "host": ",".join(host["ipv6"] or host["name"] for host in hosts),
            "port": ",".join(host["port"] or "5432" for host in hosts),
        }
    )


def name_of(url: URL) -> str:
    """With no password in it."""
    if url.get_backend_name() == "sqlite":
        return str(url.database)
    where = {key: url.query[key] for key in ("host", "port") if key in url.query}
    return url.set(query=where).render_as_string().replace("%2C", ",").replace("%3A", ":")


def failure(name: str, error: Exception) -> StoreError:
    """A driver's error, as one that says what to check."""
    original = getattr(error, "orig", error)
    code = getattr(original, "sqlstate", None) or getattr(original, "sqlite_errorcode", None)
    if code in (_LOCK_NOT_AVAILABLE, sqlite3.SQLITE_BUSY):
        return StoreError(
            f"the store at {name} has been locked by another process for {_LOCK_WAIT_S} s. "
            "Look for a replica that is frozen, or an open transaction."
        )
    cause = str(original).strip().splitlines()[0].rstrip(".")
    return StoreError(
        f"the store at {name} cannot be read or written: {cause}. Check it, and its free space."
    )


def _sqlite_engine(url: URL) -> Engine:
    engine = create_engine(url, connect_args={"timeout": _LOCK_WAIT_S, "isolation_level": None})

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        # Scrapes then never wait for the writer. A power cut may lose the last commits, but whole:
        # their offsets go with them, so those records are read again.
        _switch_to_wal(connection)
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute(f"PRAGMA journal_size_limit = {64 * 2**20}")

    return engine


def _switch_to_wal(connection: sqlite3.Connection) -> None:
    """When two switch a new file at once, SQLite fails one without waiting, to avoid a deadlock."""
    for _ in range(_WAL_TRIES - 1):
        with suppress(sqlite3.OperationalError):
            connection.execute("PRAGMA journal_mode = WAL")
            return
        time.sleep(0.05)
    connection.execute("PRAGMA journal_mode = WAL")


def postgres_engine(url: URL) -> Engine:
    """An engine on psycopg, with timeouts that the URL may override."""
    if not find_spec("psycopg"):
        raise ConfigError(f"store: PostgreSQL needs psycopg. Run: {install('postgres')}")
    query = {**_POSTGRES_SETTINGS, **url.query}
    if "," in ",".join(url.normalized_query.get("host", ())):
        query.setdefault("target_session_attrs", "read-write")  # or libpq would settle for a standby
    try:
        engine = create_engine(
            url.set(drivername="postgresql+psycopg", query=query),
            # A writer must see what the last holder of its lock committed, whatever the server's default.
            isolation_level="READ COMMITTED",
            # Behind a pooler, the next transaction may get a session that lacks a prepared statement.
            connect_args={"prepare_threshold": None},
        )
    except ArgumentError:
        raise ConfigError("store: its hosts and ports do not pair up. Write HOST:PORT,HOST:PORT.") from None

    @event.listens_for(engine, "begin")
    def set_timeouts(connection: Connection) -> None:
        # A replica that freezes in mid-transaction must not keep its model's lock for ever. These are set for
        # each transaction, since a pooler refuses start-up options and shares its sessions with others.
        connection.exec_driver_sql(
            f"SET LOCAL idle_in_transaction_session_timeout = '{_FROZEN_S}s'; "
            f"SET LOCAL lock_timeout = '{_LOCK_WAIT_S}s'"
        )

    return engine
