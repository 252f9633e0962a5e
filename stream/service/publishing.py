"""Publishing the outbox as CloudEvents. A row goes only once the broker has it: at least once."""

import json
import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from operator import attrgetter
from threading import Event, Thread
from typing import Any
from urllib.parse import quote

from sqlalchemy import Row

from stream.config.root import Publish
from stream.errors import DriftgaugeError
from stream.sources.kafka.interface import Broker
from stream.store.database import Store

log = logging.getLogger(__name__)

_AT_ONCE = 200
_EVERY_S = 1
_RETRY_S = 10
_HEADERS = {"content-type": b"application/cloudevents+json; charset=UTF-8"}


def publish(store: Store, broker: Broker, settings: Publish | None) -> None:
    """Empties the outbox. With no topic, its news is dropped."""
    while rows := store.oldest_news(_AT_ONCE):
        if settings:
            with closing(broker.producer()) as producer:
                for model, own in groupby(rows, attrgetter("model")):
                    events = [_cloud_event(store, row) for row in own]
                    producer.send(settings.topic, events, model.encode(), _HEADERS)
        store.forget_news(rows)


@contextmanager
def publishing(store: Store, broker: Broker, settings: Callable[[], Publish | None]) -> Iterator[None]:
    """Publishes on another thread, so that a topic which takes nothing holds up no model."""
    stop = Event()

    def run() -> None:
        while not stop.wait(_EVERY_S):
            try:
                publish(store, broker, settings())
            except DriftgaugeError as error:
                log.error("Changes could not be published, and are kept. %s", error)
                stop.wait(_RETRY_S)

    thread = Thread(target=run, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(_EVERY_S)


def _cloud_event(store: Store, row: Row[Any]) -> bytes:
    change = json.loads(row.change)
    event = {
        "specversion": "1.0",
        "id": row.event_id,
        "source": f"/driftgauge/{store.id}",
        "type": f"driftgauge.change.{row.news}",
        "subject": f"{quote(row.model)}/{change['id']}",
        "datacontenttype": "application/json",
        "data": change,
    }
    return json.dumps(event).encode()
