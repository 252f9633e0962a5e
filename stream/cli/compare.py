import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stream.cli.common import DEFAULT_CONFIG, Output, deliver

if TYPE_CHECKING:
    from stream.outputs.report import Report


def compare(
    reference: Annotated[Path, typer.Argument(metavar="A", help="The table to compare against.")],
    current: Annotated[Path, typer.Argument(metavar="B", help="The table that may have changed.")],
    output: Output = None,
    # Every command takes it, so that a script can pass it to all.
    config_file: Annotated[Path, typer.Option("-c", "--config", hidden=True)] = DEFAULT_CONFIG,
) -> None:
    """Say what differs between two tables. It needs no config."""
    from stream import api

    def find() -> Report:
        comparison = api.compare(reference, current)
        if output:
            print(comparison.verdict, file=sys.stderr if str(output) == "-" else sys.stdout)
        return comparison

    deliver(find, output, [reference, current])
