import logging
from contextlib import closing
from typing import Annotated

import typer

from stream.cli.common import DEFAULT_CONFIG, ConfigFile, progress_bar, stop_on_signals

log = logging.getLogger(__name__)


def run(
    config_file: ConfigFile = DEFAULT_CONFIG,
    once: Annotated[
        bool,
        typer.Option("--once", help="Read to the present end, judge the windows that have ended, and exit."),
    ] = False,
) -> None:
    """Monitor the models' topics, and serve metrics for Prometheus."""
    stop = stop_on_signals()
    from stream.config.load import load_config
    from stream.outputs.text import status_line
    from stream.service.plans import stored_segments
    from stream.service.registry import check_runnable
    from stream.service.serve import served
    from stream.service.service import Service
    from stream.sources.kafka import broker_for
    from stream.store.database import Store
    from stream.store.views import snapshots

    logging.getLogger("stream").setLevel(logging.INFO)
    config = load_config(config_file)
    broker = broker_for(config)
    check_runnable(config)  # before a store is made for nothing
    with closing(Store(config.store)) as store:
        config = stored_segments(config, store, add_new=True)
        if once:
            with closing(Service(config, store, broker)) as service, progress_bar("Reading") as progress:
                service.run_once(stop, progress)
            found = snapshots(store, config.models)
            for name in config.models:
                waiting = f"{name}: its reference's period is not over."
                print(status_line(name, found[name]) if name in found else waiting)
        else:
            with served(config, store, broker) as (service, url):
                log.info("reading with %s; serving %s/metrics", broker.name, url)
                service.run(stop)
            log.info("stopped")
