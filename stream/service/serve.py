"""The service with its HTTP endpoints around it, which outlive a reload of the config."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from threading import Event

from stream.clock import wall_clock_ms
from stream.config.model import ModelConfig
from stream.config.root import Config
from stream.errors import BrokerError, ConfigError, DriftgaugeError, StoreError
from stream.outputs.api import api_routes
from stream.outputs.collector import StoreCollector
from stream.outputs.http import metrics_app, probe_app, serving
from stream.outputs.page.live import page_routes
from stream.service.publishing import publishing
from stream.service.runnable import check_runnable
from stream.service.service import RETRY_S, Service
from stream.sources.formats import Formats
from stream.sources.kafka.interface import Broker
from stream.store.database import Store
from stream.store.views import snapshots

log = logging.getLogger(__name__)

_NEED_A_RESTART = ("kafka", "kafka_client", "store", "listen")


class Server:
    """Runs a service, and replaces it when the config is reloaded."""

    def __init__(self, config: Config, store: Store, broker: Broker) -> None:
        self.config, self._store, self._broker = config, store, broker
        self.service = Service(config, store, broker, in_background=True)
        self.is_config_current = True
        """False if the last reload was refused."""

    def run(self, stop: Event, reload: Event | None = None, load: Callable[[], Config] | None = None) -> None:
        """Until stopped. Whenever `reload` is set, `load` gives the config anew."""
        reload = reload or Event()
        while not stop.is_set():
            self.service.run(stop, reload)
            if reload.is_set() and load:
                reload.clear()
                self._reload(load, stop)

    def close(self) -> None:
        """Closes the present service."""
        self.service.close()

    def _reload(self, load: Callable[[], Config], stop: Event) -> None:
        try:
            check_runnable(config := load())
            for key in _NEED_A_RESTART:
                if getattr(config, key) != getattr(self.config, key):
                    raise ConfigError(f"{key}: a change of this key needs a restart.")
            Formats(config)
        except DriftgaugeError as error:
            log.error("The new config is refused, and the old one goes on. %s", error)
            self.is_config_current = False
            return
        self.service.close()
        while not stop.is_set():
            try:
                self.service = Service(config, self._store, self._broker, in_background=True)
            except (BrokerError, StoreError) as error:
                log.error("%s Trying again.", error)
                stop.wait(RETRY_S)
            else:
                self.config, self.is_config_current = config, True
                log.info("reloaded the config")
                return


@contextmanager
def served(config: Config, store: Store, broker: Broker) -> Iterator[tuple[Server, str]]:
    """A server that is ready to run, and the URL that it answers at."""
    with closing(Server(config, store, broker)) as server:

        def models() -> Mapping[str, ModelConfig]:
            return server.service.registry.models

        collector = StoreCollector(
            lambda: snapshots(store, models()), wall_clock_ms, broker.name, lambda: server.is_config_current
        )
        routes = {
            "/metrics": metrics_app(collector),
            "/-/healthy": probe_app(lambda: server.service.is_healthy()),
            "/-/ready": probe_app(lambda: server.service.is_ready()),
            **api_routes(store, models, wall_clock_ms),
            **page_routes(store, models, wall_clock_ms),
        }
        with serving(config.listen, routes) as url, publishing(store, broker, lambda: server.config.publish):
            yield server, url
