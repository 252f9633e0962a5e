"""Looking at a store without making or changing it."""

import os
from collections.abc import Collection
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, inspect, select, text
from sqlalchemy.exc import DBAPIError

from stream.config.model import ModelConfig
from stream.errors import StoreError
from stream.plan.plan import Plan
from stream.store import migrations, tables
from stream.store.backends import failure, name_of, parse_url, postgres_engine


def stored_configs(url: str, models: Collection[str]) -> tuple[str, dict[str, ModelConfig] | None]:
    """The store's name, and the config of each model's present plan; None if it is yet to be made."""
    parsed = parse_url(url)
    name, is_sqlite = name_of(parsed), parsed.get_backend_name() == "sqlite"
    if not (engine := _read_only(Path(name).absolute()) if is_sqlite else postgres_engine(parsed)):
        return name, None
    try:
        with engine.connect() as connection:
            if not (version := migrations.stored_version(connection)):
                _check_can_be_made(connection, name)
                return name, None
            migrations.refuse_if_newer(version, name)
            # Every format keeps the config in its plan's JSON, so an older store need not be migrated.
            names, plans = tables.models.c.name, tables.plans.c
            query = select(names, plans.plan).where(plans.id == tables.models.c.plan_id)
            rows = connection.execute(query.where(names.in_(list(models))))
            return name, {model: Plan.model_validate_json(plan).config for model, plan in rows}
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
