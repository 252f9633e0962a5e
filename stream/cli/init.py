import shlex
from pathlib import Path
from typing import Annotated

import typer

from stream.cli.common import DEFAULT_CONFIG, BootstrapServers, ConfigFile, progress_bar
from stream.errors import ConfigError, refuse_to_overwrite, writing

_LOCAL_KAFKA = "localhost:9092"


def init(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="Parquet, CSV or JSON.")] = None,
    topic: Annotated[
        list[str] | None,
        typer.Option("--topic", metavar="TOPIC", help="Sample this topic. Repeat it for several."),
    ] = None,
    bootstrap_servers: BootstrapServers = None,
    schema_registry: Annotated[str | None, typer.Option(metavar="URL", help="For Avro and Protobuf.")] = None,
    connection: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A YAML file whose kafka and schema_registry are used, and copied."
        ),
    ] = None,
    config_file: ConfigFile = DEFAULT_CONFIG,
    force: Annotated[bool, typer.Option("--force", help="Replace the config if it exists.")] = False,
) -> None:
    """Write a commented config from a file of events, or from a topic."""
    from stream.clock import wall_clock_ms
    from stream.config.load import load_connection
    from stream.config.values import as_url
    from stream.onboarding import init as engine
    from stream.sources.formats import Formats
    from stream.sources.kafka import connect

    if bool(file) == bool(topic):
        raise ConfigError("init needs one sample: a FILE, or --topic TOPIC.")
    if (bootstrap_servers or schema_registry or connection) and not topic:
        raise ConfigError(
            "--bootstrap-servers, --schema-registry and --connection go with --topic. Remove them."
        )
    if bootstrap_servers and connection:
        raise ConfigError("--bootstrap-servers and --connection both say where Kafka is. Give one.")
    refuse_to_overwrite(config_file, filter(None, (file, connection)))
    if config_file.exists() and not force:
        raise ConfigError(f"{config_file} exists. Add --force to replace it, or name another file with -c.")
    if file:
        with progress_bar("Sampling") as progress:
            written = engine.from_rows(file, config_file.parent, wall_clock_ms, progress)
    else:
        given = connection or {"kafka": {"bootstrap.servers": bootstrap_servers or _LOCAL_KAFKA}}
        as_written, config = load_connection(given, schema_registry)
        broker = connect(config.kafka, config.kafka_client)
        written = engine.from_topics(topic or [], broker, as_written, wall_clock_ms, Formats(config))
    with writing(config_file), config_file.open("w" if force else "x", encoding="utf-8") as out:
        if connection:  # its secrets are copied, so they must be no easier to read here
            config_file.chmod(connection.stat().st_mode & 0o666 | 0o600)
        out.write(written.text)
    option = "" if config_file == DEFAULT_CONFIG else f" -c {config_file}"
    step = f"replay {shlex.quote(as_url(file) or str(file))}{option}" if file else f"check{option}"
    print(f"{written.summary}\nWrote {config_file}. Read it, then try: driftgauge {step}")
