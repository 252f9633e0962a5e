from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from stream.cli.common import DEFAULT_CONFIG, BootstrapServers, ConfigFile, progress_bar


def send(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Parquet, CSV or JSON Lines.")],
    topic: Annotated[str, typer.Option("--topic", metavar="TOPIC", help="Where to send it.")],
    config_file: ConfigFile = DEFAULT_CONFIG,
    bootstrap_servers: BootstrapServers = None,
) -> None:
    """Play a file into Kafka, one JSON event a row."""
    from stream.config.load import load_config
    from stream.sources.files.as_json import read_as_json
    from stream.sources.kafka import broker_for, connect

    if bootstrap_servers:
        broker = connect({"bootstrap.servers": bootstrap_servers})
    else:
        broker = broker_for(load_config(config_file))
    sent = 0
    with closing(broker.producer()) as producer, progress_bar("Sending") as bar:
        for messages in read_as_json(file, bar):
            producer.send(topic, messages)
            sent += len(messages)
    print(f"Sent {sent:,} events to {topic}.")
