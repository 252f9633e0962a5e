"""The store's format, and the Alembic migrations that bring an older store up to it."""

from pathlib import Path

from sqlalchemy import Connection, column, inspect, select, table

from stream.errors import StoreError

CURRENT = "0002"
VERSION_TABLE = "driftgauge_version"


def stored_version(connection: Connection) -> str | None:
    """The store's format; None if the database holds no store."""
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    version: str | None = connection.scalar(select(table(VERSION_TABLE, column("version_num"))))
    return version


def refuse_if_newer(version: str | None, store_name: str) -> None:
    """Raises StoreError for a format that this version does not know."""
    if version and version > CURRENT:
        raise StoreError(
            f"the store at {store_name} has format {version}, from a newer driftgauge; "
            f"this one reads up to {CURRENT}. Upgrade driftgauge."
        )


def upgrade(connection: Connection, store_name: str) -> None:
    """Within the caller's transaction, so that it happens whole or not at all."""
    refuse_if_newer(stored_version(connection), store_name)
    from alembic import command, config  # slow to import, and seldom needed

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(settings, CURRENT)
