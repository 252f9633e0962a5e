from typing import Annotated

import typer

from stream.cli.common import DEFAULT_CONFIG, ConfigFile, stored
from stream.errors import ConfigError


def accept(
    incident_id: Annotated[int, typer.Argument(metavar="ID", help="As `driftgauge incidents` lists it.")],
    note: Annotated[str, typer.Option(metavar="TEXT", help="Why the change was intended. It is kept.")],
    config_file: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Close an intended change, and watch that field from its new level."""
    from stream.clock import wall_clock_ms
    from stream.metrics.catalogue import subject_of
    from stream.service.upkeep import accept_change
    from stream.sources.kafka import broker_for

    if not note.strip():
        raise ConfigError("--note: say why the change was intended.")
    with stored(config_file) as (config, store):
        for name in config.models:
            closed = accept_change(
                config, name, store, incident_id, note, lambda: broker_for(config), wall_clock_ms
            )
            for incident in closed:
                print(f"{name}: closed incident {incident.id}. {subject_of(incident.key)} has a new level.")
            if closed:
                return
    raise ConfigError(f"there is no incident {incident_id}. `driftgauge incidents` lists them.")
