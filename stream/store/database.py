"""The store and its transactions. A writer holds its model's lock from its first read to its commit."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, delete, select, update
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from stream.errors import StoreError
from stream.store import migrations, tables
from stream.store.backends import begin, engine_for, failure, name_of, parse_url
from stream.store.transaction import AlertSetCache, SqlTransaction

_OUTBOX_LOCK = "/outbox"  # no model can have this name
_BY_MODEL = [(tables.models, tables.models.c.name)]
# News that is waiting is still sent, under the name that it was written with.
_BY_MODEL += [
    (table, table.c.model)
    for table in tables.metadata.sorted_tables
    if "model" in table.c and table is not tables.outbox
]


class Store:
    """A SQLite or PostgreSQL database. Opening it migrates it or, with `create`, makes it."""

    def __init__(self, url: str, create: bool = True) -> None:
        parsed = parse_url(url)
        self._engine = engine_for(parsed)
        self.name = name_of(parsed)
        self._alert_sets: AlertSetCache = {}
        missing = StoreError(f"there is no store at {self.name}. `driftgauge run` makes one.")
        if self._engine.name == "sqlite" and not create and not Path(self.name).exists():
            raise missing
        with self._transaction() as connection:
            version = migrations.stored_version(connection)
        if version is None and not create:
            raise missing
        if version != migrations.CURRENT:
            with self._transaction(lock="") as connection:
                migrations.upgrade(connection, self.name)
        with self._transaction() as connection:
            self.id: str = connection.execute(select(tables.identity.c.id)).scalar_one()

    @contextmanager
    def write(self, model: str) -> Iterator[SqlTransaction]:
        """Holds the model's lock, and commits all or nothing as the block ends."""
        with self._transaction(lock=model) as connection:
            transaction = SqlTransaction(connection, model, self._alert_sets)
            yield transaction
            transaction.save()

    @contextmanager
    def read(self, model: str) -> Iterator[SqlTransaction]:
        """Sees the store as it was at one moment, and waits for no writer."""
        with self._transaction() as connection:
            yield SqlTransaction(connection, model, self._alert_sets)

    def model_names(self) -> list[str]:
        """Every stored model, segments included, sorted."""
        with self._transaction() as connection:
            return sorted(connection.scalars(select(tables.models.c.name)))

    def rename(self, old: str, new: str) -> None:
        """Gives all of a model's rows another name, which no model may have."""
        with self._transaction(lock=old) as connection:
            for table, name in _BY_MODEL:
                connection.execute(update(table).where(name == old).values({name: new}))

    def delete(self, model: str) -> None:
        """Deletes all of a model's rows."""
        with self._transaction(lock=model) as connection:
            for table, name in _BY_MODEL:
                connection.execute(delete(table).where(name == model))

    def oldest_news(self, most: int) -> Sequence[Row[Any]]:
        """Rows of the outbox, of all models."""
        with self._transaction() as connection:
            return connection.execute(select(tables.outbox).order_by(tables.outbox.c.id).limit(most)).all()

    def forget_news(self, rows: Sequence[Row[Any]]) -> None:
        """By their events' ids, since SQLite uses a deleted row's number again."""
        with self._transaction(lock=_OUTBOX_LOCK) as connection:
            event_ids = [row.event_id for row in rows]
            connection.execute(delete(tables.outbox).where(tables.outbox.c.event_id.in_(event_ids)))

    def close(self) -> None:
        """Closes the pooled connections."""
        self._engine.dispose()

    @contextmanager
    def _transaction(self, lock: str | None = None) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                begin(connection, lock)
                yield connection
        except (DBAPIError, PoolTimeoutError) as error:
            raise failure(self.name, error) from None
