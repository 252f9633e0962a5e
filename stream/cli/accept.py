from typing import Annotated

import typer

from stream.cli.common import DEFAULT_CONFIG, ConfigFile, stored
from stream.errors import ConfigError


def accept(
    incident_id: Annotated[
        int, typer.Argument(metavar="ID", help="An incident's or, with --change, a change's.")
    ],
    note: Annotated[str, typer.Option(metavar="TEXT", help="Why the change was intended. It is kept.")],
    config_file: ConfigFile = DEFAULT_CONFIG,
    change: Annotated[
        bool, typer.Option("--change", help="Accept all the incidents of that change.")
    ] = False,
) -> None:
    """Close an intended change, and watch that field from its new level."""
    from stream.clock import wall_clock_ms
    from stream.metrics.catalogue import subject_of
    from stream.service.upkeep import accept_change, accept_incident, rest_of_change
    from stream.sources.kafka import broker_for
    from stream.wording import counted

    if not note.strip():
        raise ConfigError("--note: say why the change was intended.")
    with stored(config_file) as (config, store):
        for name in config.models:
            closed = (accept_change if change else accept_incident)(
                config, name, store, incident_id, note, lambda: broker_for(config), wall_clock_ms
            )
            for incident in closed:
                print(f"{name}: closed incident {incident.id}. {subject_of(incident.key)} has a new level.")
            if closed:
                change_id = closed[0].change_id
                if left := rest_of_change(store, name, change_id):
                    hint = "cannot be accepted" if change else f"`accept --change {change_id}` would take too"
                    print(
                        f"Change {change_id} still has {counted(len(left), 'open incident')}, which {hint}."
                    )
                return
    noun = "change" if change else "incident"
    raise ConfigError(f"there is no {noun} {incident_id}. `driftgauge {noun}s` lists them.")
