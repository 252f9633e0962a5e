from typing import Annotated

import typer

from stream.cli.common import (
    DEFAULT_CONFIG,
    ConfigFile,
    ModelName,
    Output,
    PooledWindow,
    deliver,
    files_of,
    stored,
)


def history(
    config_file: ConfigFile = DEFAULT_CONFIG,
    output: Output = None,
    model: ModelName = None,
    start: Annotated[
        str | None, typer.Option("--from", metavar="TIME", help="Windows that start at this time or later.")
    ] = None,
    end: Annotated[
        str | None, typer.Option("--to", metavar="TIME", help="Windows that start before it.")
    ] = None,
    window: PooledWindow = None,
) -> None:
    """Show the results that the service has stored."""
    from stream.events.times import parse_time
    from stream.outputs.report import Report
    from stream.store.views import findings

    def find() -> Report:
        found = {}
        with stored(config_file) as (config, store):
            for name, settings in config.select(model).items():
                from_ms = parse_time("--from", start, settings.timezone) if start else None
                to_ms = parse_time("--to", end, settings.timezone) if end else None
                found[name] = findings(store, name, from_ms, to_ms)
        return Report(found).pooled(window)

    deliver(find, output, files_of(config_file))
