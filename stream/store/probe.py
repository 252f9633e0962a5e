"""Looking at a store without making or changing it."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, inspect, select, text
from sqlalchemy.exc import DBAPIError

from stream.errors import DriftgaugeError, StoreError
from stream.plan.plan import Plan
from stream.store import migrations, tables
from stream.store.backends import failure, name_of, parse_url, postgres_engine


def stored_plans(url: str, models: Collection[str]) -> tuple[str, dict[str, Plan] | None]:
    """The store's name, and each model's present plan; None if it is yet to be made."""
    name = name_of(parse_url(url))
    with _looking(url) as connection:
        if not connection:
            return name, None
        # Every format keeps its plans as JSON, so an older store need not be migrated.
        names, plans = tables.models.c.name, tables.plans.c
        query = select(names, plans.plan).where(plans.id == tables.models.c.plan_id)
        rows = connection.execute(query.where(names.in_(list(models))))
        return name, {model: Plan.model_validate_json(plan) for model, plan in rows}


def stored_id(url: str) -> str | None:
    """None if the store is yet to be made, or cannot be read."""
    with suppress(DriftgaugeError), _looking(url) as connection:
        return str(connection.execute(select(tables.identity.c.id)).scalar_one()) if connection else None
    return None


@contextmanager
def _looking(url: str) -> Iterator[Connection | None]:
    """None if the store is yet to be made, and can be."""
    parsed = parse_url(url)
    name, is_sqlite = name_of(parsed), parsed.get_backend_name() == "sqlite"
    if not (engine := _read_only(Path(name).absolute()) if is_sqlite else postgres_engine(parsed)):
        yield None
        return
    try:
        with engine.connect() as connection:
            if version := migrations.stored_version(connection):
                migrations.refuse_if_newer(version, name)
            else:
                _check_can_be_made(connection, name)
            yield connection if version else None
    except DBAPIError as error:
        raise failure(name, error) from None
    finally:
        engine.dispose()


def _check_can_be_made(connection: Connection, name: str) -> None:
    if connection.dialect.name == "sqlite":
        if inspect(connection).get_table_names():
            raise StoreError(f"{name} is a database, but not driftgauge's. Name another file in store.")
    elif not connection.scalar(text("SELECT has_schema_privilege(current_schema, 'CREATE')")):
        raise StoreError(f"the user of {name} may not create tables. Grant it CREATE on the schema.")


def _read_only(path: Path) -> Engine | None:
    if not path.parent.is_dir():
        raise StoreError(f"there is no folder {path.parent}. Create it, or change store.")
    for place in (path.parent, path):
        if place.exists() and not os.access(place, os.W_OK):
            raise StoreError(f"{place} cannot be written. Change its permissions, or change store.")
    if not path.exists():
        return None
    # Even a reader would leave a write-ahead log behind. Where there is none, nobody is writing.
    mode = {"mode": "ro"} if Path(f"{path}-wal").exists() else {"immutable": "1"}
    return create_engine(URL.create("sqlite", database=path.as_uri(), query={"uri": "true", **mode}))
