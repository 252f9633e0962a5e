from pathlib import Path
from typing import Annotated

import typer

from stream.cli.common import DEFAULT_CONFIG, ConfigFile, ModelName, stored
from stream.errors import ConfigError

app = typer.Typer(help="Inspect or replace a model's reference.", no_args_is_help=True)


@app.command()
def show(config_file: ConfigFile = DEFAULT_CONFIG, model: ModelName = None) -> None:
    """Show the reference in use, and those before it."""
    from stream.outputs.references import reference_lines

    with stored(config_file) as (config, store):
        for name in config.select(model):
            with store.read(name) as transaction:
                plans = [(span.starts_ms, span.alert_set.plan) for span in transaction.plans()]
            print(*reference_lines(name, plans), sep="\n", end="\n\n")


@app.command("set")
def replace(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="The new reference's rows.")] = None,
    config_file: ConfigFile = DEFAULT_CONFIG,
    model: ModelName = None,
    start: Annotated[
        str | None, typer.Option("--from", metavar="TIME", help="Take it from the topic instead.")
    ] = None,
    end: Annotated[
        str | None, typer.Option("--to", metavar="TIME", help="By default, the newest judged window's end.")
    ] = None,
) -> None:
    """Replace the whole reference, even while the service runs. Stored windows keep the old one."""
    from stream.clock import wall_clock_ms
    from stream.config.root import SEGMENT_MARK
    from stream.errors import about_model
    from stream.events.times import parse_time
    from stream.plan.tumbling import Window
    from stream.service.preparing import adopt
    from stream.service.warmup import past_period
    from stream.sources.kafka import broker_for
    from stream.sources.reference import SharedReading, fit_period, fit_rows
    from stream.windows.life import JUDGED

    if bool(file) == bool(start) or (end and not start):
        raise ConfigError("reference set: give either a FILE, or --from and perhaps --to.")
    with stored(config_file) as (config, store):
        models, fitted, shared = config.select(model), {}, SharedReading()
        if len({name.split(SEGMENT_MARK)[0] for name in models}) > 1:
            raise ConfigError("--model: there are several. Name the one whose reference is to be replaced.")
        for name, settings in models.items():
            if file:
                with about_model(name):
                    fitted[name] = fit_rows(settings, file, wall_clock_ms(), str(file.absolute()), shared)
                continue
            with store.read(name) as transaction:
                newest = transaction.windows.newest(JUDGED)
            from_ms = parse_time("--from", start or "", settings.timezone)
            judged_to_ms = newest.window.end_ms if newest else wall_clock_ms() - settings.grace_ms
            to_ms = parse_time("--to", end, settings.timezone) if end else judged_to_ms
            with about_model(name):
                period = past_period(
                    config, settings, Window(from_ms, to_ms), broker_for(config), wall_clock_ms
                )
                fitted[name] = fit_period(settings, period, wall_clock_ms())
        for name, trained in fitted.items():  # only once all have fitted
            with store.write(name) as transaction:
                adopt(transaction, trained, wall_clock_ms())
                transaction.standing.pending_edit = ""
            print(f"{name}: new windows are now judged against {trained.alert_set.plan.origin}.")
