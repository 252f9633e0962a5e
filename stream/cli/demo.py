from pathlib import Path
from typing import Annotated

import typer

from stream.cli.common import BootstrapServers, stop_on_signals


def demo(
    bootstrap_servers: BootstrapServers = None,
    listen: Annotated[str, typer.Option(metavar="HOST:PORT", help="Where to serve.")] = "127.0.0.1:19837",
    window: Annotated[str, typer.Option(metavar="LENGTH", help="The story lasts 29 windows.")] = "1s",
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same applicants.")] = 0,
    exit_after_story: Annotated[bool, typer.Option("--exit", help="Exit when the story ends.")] = False,
    produce_only: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="Only send the events, and write their reference to this folder."
        ),
    ] = None,
) -> None:
    """Watch a simulated lender drift. It needs no broker and no config."""
    stop = stop_on_signals()
    from stream.cli.story import Demo

    story = Demo(bootstrap_servers, listen, window, seed, stop)
    if produce_only:
        story.produce(produce_only)
    else:
        story.tell(exit_after_story)
