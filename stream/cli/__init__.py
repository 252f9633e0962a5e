"""The command line. Commands import the engine only when they run, so that --help is quick."""

import ctypes
import gc
import logging
import os
import platform
import sys
from typing import Annotated

import typer

from stream.cli import (
    accept,
    changes,
    check,
    compare,
    demo,
    export,
    history,
    incidents,
    init,
    models,
    reference,
    replay,
    run,
    send,
)
from stream.errors import DriftgaugeError

_M_TRIM_THRESHOLD = -1  # mallopt's parameters, as glibc's malloc.h numbers them
_M_MMAP_THRESHOLD = -3

app = typer.Typer(
    help="Watch a deployed model's events for drift.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, secrets among them
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    init.init,
    check.check,
    run.run,
    replay.replay,
    compare.compare,
    history.history,
    changes.changes,
    incidents.incidents,
    accept.accept,
    send.send,
):
    app.command()(command)
app.add_typer(reference.app, name="reference")
app.add_typer(models.app, name="models")
app.add_typer(export.app, name="export")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"driftgauge {version('driftgauge')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def tune_process() -> None:
    """Settings that must be made before the numerical libraries load."""
    # The matrices are small: BLAS threads would spend more time spinning than working.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Each poll makes hundreds of short-lived message objects, enough to start a collection by default.
    gc.set_threshold(20_000)
    # During a scrape the consumer waits this long for the interpreter after every call to numpy or SQL.
    sys.setswitchinterval(0.0005)
    if platform.libc_ver()[0] == "glibc":
        # Else it returns each batch's memory to the system, and pays page faults to get it back for the next.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(_M_TRIM_THRESHOLD, 128 * 2**20)


def main() -> None:
    """Runs a command. An error that the user can act on is printed without a traceback."""
    tune_process()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]  # it may not be UTF-8
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    # The clients log every retry. What matters of that reaches us as errors.
    for client in ("kafka", "rdkafka"):
        logging.getLogger(client).setLevel(logging.CRITICAL + 1)
    try:
        app(prog_name="driftgauge")
    except DriftgaugeError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
    finally:
        gc.freeze()  # else Python searches the libraries for garbage as it exits, for a tenth of a second
