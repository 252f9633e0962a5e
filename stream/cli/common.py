"""Options and terminal helpers that several commands share."""

import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Annotated

import typer

from stream.errors import refuse_to_overwrite

if TYPE_CHECKING:
    from stream.config.root import Config
    from stream.outputs.report import Report
    from stream.store.database import Store
    from stream.store.transaction import SqlTransaction

DEFAULT_CONFIG = Path("driftgauge.yaml")
ConfigFile = Annotated[Path, typer.Option("-c", "--config", metavar="FILE", help="The config file.")]
ModelName = Annotated[str | None, typer.Option("--model", metavar="NAME", help="Only this model.")]
Output = Annotated[
    Path | None,
    typer.Option(
        "-o",
        "--output",
        metavar="OUT",
        help="A .csv, .jsonl or .parquet table in place of a summary; of results, also an .html page or "
        "OpenMetrics (.om). With -, JSON Lines on standard output.",
    ),
]
PooledWindow = Annotated[
    str | None,
    typer.Option("--window", metavar="LENGTH", help="Add windows up into longer ones: 3mo, or all."),
]
BootstrapServers = Annotated[
    str | None,
    typer.Option("--bootstrap-servers", metavar="HOST:PORT", help="Use this Kafka, with no config."),
]
_LINE_EVERY_S = 10


@contextmanager
def stored(config_file: Path) -> Iterator[tuple[Config, Store]]:
    """The store that `run` made, and the config with the segments that are in it."""
    from stream.config.load import load_config
    from stream.service.plans import stored_segments
    from stream.store.database import Store

    config = load_config(config_file)
    with closing(Store(config.store, create=False)) as store:
        yield stored_segments(config, store), store


def read_each_model[Found](
    config_file: Path, model: str | None, output: Path | None, read: Callable[[SqlTransaction], Found]
) -> dict[str, Found]:
    """What `read` finds of each chosen model. An output that would replace an input is refused first."""
    if output:
        refuse_to_overwrite(output, files_of(config_file))
    found = {}
    with stored(config_file) as (config, store):
        for name in config.select(model):
            with store.read(name) as transaction:
                found[name] = read(transaction)
    return found


def files_of(config_file: Path) -> list[Path]:
    """The config, and the data that it names."""
    from stream.config.load import load_config

    return [config_file, *load_config(config_file).files]


def stop_on_signals() -> Event:
    """Set by SIGTERM or Ctrl-C. A second signal ends the process at once."""
    stop = Event()

    def handle(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        stop.set()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, handle)
    return stop


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """A bar on a terminal, and elsewhere a line now and then."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(title, total=1)
            yield lambda share: bar.update(task, completed=share)
        return
    printed_at = time.monotonic()

    def print_line(share: float) -> None:
        nonlocal printed_at
        if time.monotonic() - printed_at > _LINE_EVERY_S:
            printed_at = time.monotonic()
            print(f"{title}: {share:.0%}", file=sys.stderr)

    yield print_line


def deliver(find: Callable[[], Report], output: Path | None, inputs: Sequence[Path]) -> None:
    """Prints the report's summary, or saves it and says what it leaves out."""
    from stream.outputs.report import ENDINGS
    from stream.outputs.tables import STANDARD_OUTPUT, check_output

    if output is None:
        print(find())
        return
    check_output(output, ENDINGS, inputs)
    report = find()
    report.save(output)
    for line in (*report.caveats(), *[f"Wrote {output}."] * (output != STANDARD_OUTPUT)):
        print(line, file=sys.stderr)
