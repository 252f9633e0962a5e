"""The store and its transactions. A writer holds its model's lock from its first read to its commit."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, delete, select, update
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from stream.errors import StoreError
from stream.store import migrations, tables
from stream.store.backends import begin, engine_for, failure, name_of, parse_url
from stream.store.transaction import AlertSetCache, SqlTransaction

_BY_MODEL = [(tables.models, tables.models.c.name)]
_BY_MODEL += [(table, table.c.model) for table in tables.metadata.sorted_tables if "model" in table.c]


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
