import json
import logging
import signal
from contextlib import closing
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from threading import Event
from typing import Annotated

import typer

from stream.cli.common import DEFAULT_CONFIG, ConfigFile, progress_bar, stop_on_signals
from stream.errors import DriftgaugeError

log = logging.getLogger(__name__)


class LogFormat(StrEnum):
    """How log lines are written."""

    TEXT = "text"
    JSON = "json"


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {
            "time": time,
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        return json.dumps(
            line | ({"traceback": self.formatException(record.exc_info)} if record.exc_info else {})
        )


def run(
    config_file: ConfigFile = DEFAULT_CONFIG,
    once: Annotated[
        bool,
        typer.Option("--once", help="Read to the present end, judge the windows that have ended, and exit."),
    ] = False,
    log_format: Annotated[
        LogFormat, typer.Option(help="With json, each log line is one object.")
    ] = LogFormat.TEXT,
) -> None:
    """Monitor the models' topics, and serve metrics for Prometheus. SIGHUP reloads the config."""
    stop, reload = stop_on_signals(), Event()
    if hasattr(signal, "SIGHUP") and not once:
        signal.signal(signal.SIGHUP, lambda *_: reload.set())
    logging.getLogger("stream").setLevel(logging.INFO)
    if log_format is LogFormat.TEXT:
        _run(config_file, once, stop, reload)
        return
    for handler in logging.getLogger().handlers:
        handler.setFormatter(_JsonLines())
    try:
        _run(config_file, once, stop, reload)
    except DriftgaugeError as error:
        log.error("%s", error)
        raise typer.Exit(error.exit_code) from None


def _run(config_file: Path, once: bool, stop: Event, reload: Event) -> None:
    from stream.config.load import load_config
    from stream.outputs.text import status_line
    from stream.service.publishing import publish
    from stream.service.runnable import check_runnable
    from stream.service.serve import served
    from stream.service.service import Service
    from stream.sources.kafka import broker_for
    from stream.store.database import Store
    from stream.store.views import snapshots

    config = load_config(config_file)
    broker = broker_for(config)
    check_runnable(config)  # before a store is made for nothing
    with closing(Store(config.store)) as store:
        if not once:
            with served(config, store, broker) as (server, url):
                log.info("reading with %s; serving %s/metrics", broker.name, url)
                server.run(stop, reload, lambda: load_config(config_file))
            log.info("stopped")
            return
        with closing(Service(config, store, broker)) as service, progress_bar("Reading") as progress:
            service.run_once(stop, progress)
        publish(store, broker, config.publish)
        found = snapshots(store, service.registry.models)
    print(*(status_line(name, snapshot) for name, snapshot in found.items()), sep="\n")
    if failed := service.registry.failures:
        raise DriftgaugeError(f"{', '.join(failed)} could not run.")
