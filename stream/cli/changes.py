from typing import Annotated

import typer

from stream.cli.common import DEFAULT_CONFIG, ConfigFile, ModelName, Output, read_each_model


def changes(
    config_file: ConfigFile = DEFAULT_CONFIG,
    output: Output = None,
    model: ModelName = None,
    active: Annotated[bool, typer.Option("--active", help="Only those that are open.")] = False,
) -> None:
    """List what has happened to each model: its cause, its harm, and since when."""
    from stream.outputs.text import change_lines

    found = read_each_model(
        config_file,
        model,
        output,
        lambda transaction: [
            own for own in transaction.all_changes() if own.cleared_ms is None or not active
        ],
    )
    if output:
        from stream.outputs.results import changes_table
        from stream.outputs.tables import write_table

        write_table(changes_table(found), output)
        return
    for name, listed in found.items():
        print(f"{name}:" if listed else f"{name}: none.", *change_lines(listed, most=None), sep="\n")
