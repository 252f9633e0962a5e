"""The service with its HTTP endpoints around it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

from stream.clock import wall_clock_ms
from stream.config.root import Config
from stream.outputs.collector import StoreCollector
from stream.outputs.http import metrics_app, probe_app, serving
from stream.outputs.page.live import page_routes
from stream.service.service import Service
from stream.sources.kafka.interface import Broker
from stream.store.database import Store
from stream.store.views import snapshots


@contextmanager
def served(config: Config, store: Store, broker: Broker) -> Iterator[tuple[Service, str]]:
    """A service that is ready to run, and the URL that it answers at."""
    with closing(Service(config, store, broker)) as service:
        read = partial(snapshots, store, config.models)
        routes = {
            "/metrics": metrics_app(StoreCollector(read, wall_clock_ms, broker.name, config.models)),
            "/-/healthy": probe_app(service.is_healthy),
            "/-/ready": probe_app(service.is_ready),
            **page_routes(store, config.models, wall_clock_ms),
        }
        with serving(config.listen, routes) as url:
            yield service, url
