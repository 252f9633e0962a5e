"""Looking at a store without making or changing it."""

import os
from collections.abc import Iterable
from pathlib import Path

from sqlalchemy import URL, create_engine, inspect, make_url
from sqlalchemy.exc import DBAPIError

from stream.config.model import ModelConfig
from stream.errors import StoreError
from stream.store import tables
from stream.store.ledger import Ledger


def store_path(url: str) -> Path:
    return Path(str(make_url(url).database)).absolute()


def stored_configs(url: str, models: Iterable[str]) -> dict[str, ModelConfig] | None:
    """The config of each model's present plan. None if there is no store yet, but one could be made."""
    path = store_path(url)
    if not path.parent.is_dir():
        raise StoreError(f"there is no folder {path.parent}. Create it, or change store.")
    for each in (path.parent, path):
        if each.exists() and not os.access(each, os.W_OK):
            raise StoreError(f"{each} cannot be written. Change its permissions, or change store.")
    if not path.exists():
        return None
    # Even a reader would leave a write-ahead log behind. Where there is none, nobody is writing.
    mode = {"mode": "ro"} if Path(f"{path}-wal").exists() else {"immutable": "1"}
    engine = create_engine(URL.create("sqlite", database=path.as_uri(), query={"uri": "true", **mode}))
    try:
        with engine.connect() as connection:
            present = set(inspect(connection).get_table_names())
            if not present:
                return None
            if not present >= tables.metadata.tables.keys():
                raise StoreError(f"{path} is a database, but not driftgauge's. Name another file in store.")
            ledgers = {name: Ledger(connection, name, {}) for name in models}
            return {
                name: ledger.panel(ledger.plan_id).plan.config
                for name, ledger in ledgers.items()
                if ledger.plan_id is not None
            }
    except DBAPIError as error:
        raise StoreError(f"{path} cannot be read: {error.orig}. Name another file in store.") from None
    finally:
        engine.dispose()
