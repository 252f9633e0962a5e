"""Putting a stored fixture where a test wants it."""

import gzip
from pathlib import Path

from alembic import command, config
from sqlalchemy import MetaData, create_engine, text

from stream.store import migrations

FORMATS = Path(__file__).parents[1] / "store" / "formats"


def connect(url):
    return create_engine(url.replace("postgresql:", "postgresql+psycopg:")).begin()


def restore(fixture, folder, store_url):
    """Fixtures are SQLite files. For PostgreSQL, their rows are copied into that format's own tables."""
    file = folder / "driftgauge.db"
    file.write_bytes(gzip.decompress(fixture.read_bytes()))
    if store_url.startswith("sqlite"):
        return
    with connect(f"sqlite:///{file}") as source, connect(store_url) as target:
        settings = config.Config(attributes={"connection": target})
        settings.set_main_option("script_location", str(Path(migrations.__file__).parent))
        command.upgrade(settings, migrations.stored_version(source))
        (tables := MetaData()).reflect(source)
        for table in tables.sorted_tables:
            target.execute(table.delete())
            if rows := source.execute(table.select()).mappings().all():
                target.execute(table.insert(), rows)
            if "id" in table.c and table.c.id.type.python_type is int:
                target.execute(text(f"SELECT setval('{table.name}_id_seq', max(id)) FROM {table.name}"))
    file.unlink()
