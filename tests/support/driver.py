"""The real service, store and collector, driven step by step on a clock that the test plays."""

import json

import numpy as np
import pandas as pd
from prometheus_client import CollectorRegistry, generate_latest
from sqlalchemy import select

from stream.config.load import load_config
from stream.outputs.collector import StoreCollector
from stream.outputs.report import Report
from stream.service.service import Service
from stream.sources.memory import MemoryBroker
from stream.store.database import Store
from stream.store.tables import decision_chunks
from stream.store.views import findings, snapshots
from tests.support.frames import START_MS, as_messages
from tests.support.processes import Scrape

MODEL = {
    "topic": "events",
    "window": "1m",
    "grace": "5s",
    "reference": {"file": "reference.parquet"},
    "fields": {"timestamp": "timestamp"},
    "features": {"x": "numeric"},
}


NO_FILE = object()


def normal_reference(rows=5000):
    return pd.DataFrame({"x": np.random.default_rng(0).normal(size=rows)})


class Driver:
    """Event times count in seconds from START_MS. The wall clock starts `wall_s` after it."""

    def __init__(
        self,
        folder,
        store_url,
        partitions=1,
        reference=None,
        wall_s=86_400,
        topics=None,
        fill=None,
        models=None,
        **model,
    ):
        self.folder, self.store_url = folder, store_url
        self.now_ms = START_MS + wall_s * 1000
        if reference is not NO_FILE:
            (normal_reference() if reference is None else reference).to_parquet(folder / "reference.parquet")
        self.broker = MemoryBroker(
            {"events": partitions, **(topics or {})}, self.clock, self._pass, keep=True
        )
        if fill:  # what the broker holds before the service starts
            fill(self)
        self.store, self.service = Store(store_url), None
        self.restart(models or {"m": model})

    def restart(self, models=None):
        if models:
            path = self.folder / "driftgauge.yaml"
            path.write_text(
                json.dumps(
                    {
                        "store": self.store_url,
                        "models": {name: MODEL | model for name, model in models.items()},
                    }
                )
            )
            self.config = load_config(path)
        if self.service:
            self.service.close()
        self.service = Service(self.config, self.store, self.broker, self.clock)
        self._collector = StoreCollector(lambda: snapshots(self.store, self.models), self.clock, "memory")
        self.service.step()  # takes its partitions

    @property
    def models(self):
        return self.service.registry.models

    def clock(self):
        return self.now_ms

    def _pass(self, seconds):
        self.now_ms += round(seconds * 1000)

    def produce(self, at_s, partition=0, count=1, **fields):
        event = {"timestamp": START_MS + round(at_s * 1000), "x": 0.0, **fields}
        self.broker.send("events", [json.dumps(event).encode()] * count, partition=partition)

    def produce_frame(self, frame, partition=0, topic="events"):
        self.broker.send(topic, as_messages(frame), partition=partition)

    def send(self, at_s, partition=0, count=1, **fields):
        self.produce(at_s, partition, count, **fields)
        self.wait(0.5)

    def wait(self, seconds):
        until_ms = self.now_ms + seconds * 1000
        while self.now_ms < until_ms:
            self.service.step()

    def skip(self, seconds):
        """Lets a long time pass, with the service running only at its end."""
        self._pass(seconds)
        self.wait(2)

    def findings(self, model="m"):
        return findings(self.store, model)

    def report(self, model="m"):
        return Report({model: self.findings(model)})

    def closed(self, model="m"):
        """The events of each judged window, by its start in seconds."""
        return {
            (window.start_ms - START_MS) // 1000: int(summary[0])
            for judged in self.findings(model).by_plan
            for window, summary in zip(judged.windows, judged.summaries, strict=True)
        }

    def windows_with_ids(self, model="m"):
        """How many windows still have their decisions stored."""
        with self.store.read(model) as transaction:
            query = select(decision_chunks.c.start_ms).distinct().where(decision_chunks.c.model == model)
            return len(transaction.connection.execute(query).all())

    def standing(self, model="m"):
        """The open incidents' ids, by metric and field."""
        incidents = self.findings(model).incidents
        return {own.key[:2]: own.id for own in incidents if own.cleared_ms is None}

    def expire(self, topic="events"):
        """Kafka deletes all that the topic holds."""
        logs = {partition: log for partition, log in self.broker.logs.items() if partition.topic == topic}
        self.broker.forget(
            {partition: self.broker.first[partition] + len(log) for partition, log in logs.items()}
        )

    def play(self, frame, partition=0):
        """Sends the events, and lets their windows be judged."""
        self.produce_frame(frame, partition)
        self.wait(2)
        self.skip(120)

    def scrape(self):
        registry = CollectorRegistry()
        registry.register(self._collector)
        return Scrape(generate_latest(registry).decode())
