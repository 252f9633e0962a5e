from typing import Annotated

import typer

from stream.cli.common import DEFAULT_CONFIG, ConfigFile, ModelName, Output, read_each_model
from stream.errors import ConfigError, suggest
from stream.metrics.keys import KINDS


def incidents(
    config_file: ConfigFile = DEFAULT_CONFIG,
    output: Output = None,
    model: ModelName = None,
    active: Annotated[bool, typer.Option("--active", help="Only those that are open.")] = False,
    kind: Annotated[str | None, typer.Option(help=f"Only one of: {', '.join(KINDS)}.")] = None,
) -> None:
    """List the alerts that the service has raised: what moved, and since when."""
    from stream.outputs.text import incident_lines

    if kind and kind not in KINDS:
        raise ConfigError(f'--kind: there is no kind "{kind}". {suggest(kind, KINDS)}')
    found = read_each_model(
        config_file,
        model,
        output,
        lambda transaction: [own for own in transaction.shown_incidents(active) if kind in (None, own.kind)],
    )
    if output:
        from stream.outputs.results import incidents_table
        from stream.outputs.tables import write_table

        write_table(incidents_table(found), output)
        return
    for name, listed in found.items():
        print(f"{name}:" if listed else f"{name}: none.", *incident_lines(listed), sep="\n")
