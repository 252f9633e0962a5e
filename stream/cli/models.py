from typing import Annotated

import typer

from stream.cli.common import DEFAULT_CONFIG, ConfigFile, stored
from stream.errors import ConfigError, suggest

app = typer.Typer(help="List, rename, delete or reprocess the models in the store.", no_args_is_help=True)
Name = Annotated[str, typer.Argument(metavar="MODEL", help="Its segments go with it.")]


@app.command("list")
def show(config_file: ConfigFile = DEFAULT_CONFIG) -> None:
    """Show each model's state, and the stored models that the config no longer names."""
    from stream.clock import wall_clock_ms
    from stream.outputs.text import status_line
    from stream.store.views import snapshots

    with stored(config_file) as (config, store):
        for name, snapshot in snapshots(store, config.models).items():
            print(status_line(f"{name} ({snapshot.status(wall_clock_ms())})", snapshot).replace("\n", "\n  "))
        for name in store.model_names():
            if name not in config.models:
                print(f"{name}: stored, but not in the config. `driftgauge models delete` frees its space.")


@app.command()
def rename(
    old: Name, new: Annotated[str, typer.Argument(metavar="NEW")], config_file: ConfigFile = DEFAULT_CONFIG
) -> None:
    """Give a stored model another name, with its reference, history, incidents and offsets."""
    from stream.config.root import SEGMENT_MARK

    with stored(config_file) as (_, store):
        names = store.model_names()
        if SEGMENT_MARK in old + new or not new:
            raise ConfigError(
                f'a name cannot be empty or hold "{SEGMENT_MARK}". Segments take their model\'s name.'
            )
        if _with_segments(new, names):
            raise ConfigError(
                f'the store has a model "{new}" already. Delete it first, or choose another name.'
            )
        for name in _stored(old, names):
            store.rename(name, new + name.removeprefix(old))
    print(f"Renamed {old} to {new}. Give it that name in the config, and send the service SIGHUP.")


@app.command()
def delete(
    model: Name,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    config_file: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Delete all that is stored of a model. If the config still names it, a reload starts it anew."""
    with stored(config_file) as (_, store):
        names = _stored(model, store.model_names())
        if not yes:
            typer.confirm(
                f"Delete the reference, history and incidents of {', '.join(names)} for good?", abort=True
            )
        for name in names:
            store.delete(name)
    print(f"Deleted {', '.join(names)}.")


@app.command()
def reprocess(
    model: Name,
    start: Annotated[
        str, typer.Option("--from", metavar="TIME", help="An event time that the topic still covers.")
    ],
    config_file: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Make a model's windows anew from its topics, and judge them afresh against the reference in force."""
    from stream.events.times import parse_time
    from stream.service import upkeep
    from stream.sources.kafka import broker_for
    from stream.wording import when

    with stored(config_file) as (config, store):
        refusals = []
        for name, settings in config.select(model).items():
            from_ms = parse_time("--from", start, settings.timezone)
            try:
                from_ms = upkeep.reprocess(name, settings, store, from_ms, broker_for(config))
            except ConfigError as error:  # one segment's must not keep the others from it
                refusals.append(f"{name}: {error}")
            else:
                print(f"{name}: the service will read and judge its windows from {when(from_ms)} again.")
    if refusals:
        raise ConfigError("\n".join(refusals))


def _with_segments(model: str, names: list[str]) -> list[str]:
    from stream.config.root import SEGMENT_MARK

    return [name for name in names if model in (name, name.partition(SEGMENT_MARK)[0])]


def _stored(model: str, names: list[str]) -> list[str]:
    if found := _with_segments(model, names):
        return found
    raise ConfigError(f'the store has no model "{model}". {suggest(model, names)}')
