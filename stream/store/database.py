"""Connections and transactions. A writer holds its model's lock from its first read to its commit."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, create_engine, event, insert, select
from sqlalchemy.exc import DBAPIError

from stream.errors import StoreError
from stream.store import tables
from stream.store.ledger import Ledger, PanelCache

_LOCK_WAIT_S = 20


class Store:
    def __init__(self, url: str, create: bool = True) -> None:
        self._engine = _sqlite_engine(url)
        self._panels: PanelCache = {}
        if not create and not Path(self.name).exists():
            raise StoreError(f"there is no store at {self.name}. `driftgauge run` makes one.")
        with self._transaction(write=create) as connection:
            tables.metadata.create_all(connection)
            self.id: str = connection.scalar(select(tables.identity.c.id)) or _new_identity(connection)

    @property
    def name(self) -> str:
        return str(self._engine.url.database)

    @contextmanager
    def write(self, model: str) -> Iterator[Ledger]:
        with self._transaction(write=True) as connection:
            ledger = Ledger(connection, model, self._panels)
            yield ledger
            ledger.save()

    @contextmanager
    def read(self, model: str) -> Iterator[Ledger]:
        with self._transaction(write=False) as connection:
            yield Ledger(connection, model, self._panels)

    def model_names(self) -> list[str]:
        with self._transaction(write=False) as connection:
            return list(connection.scalars(select(tables.models.c.name).order_by(tables.models.c.name)))

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, write: bool) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
                yield connection
        except DBAPIError as error:
            raise StoreError(
                f"the store at {self.name} failed: {error.orig}. Check its path, permissions and free space."
            ) from None


def _sqlite_engine(url: str) -> Engine:
    engine = create_engine(url, connect_args={"timeout": _LOCK_WAIT_S, "isolation_level": None})

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        # Scrapes then never wait for the writer. A power cut may lose the last commits, but whole:
        # their offsets go with them, so those records are read again.
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = NORMAL")

    return engine


def _new_identity(connection: Connection) -> str:
    store_id = uuid.uuid4().hex[:12]
    connection.execute(insert(tables.identity).values(id=store_id))
    return store_id
