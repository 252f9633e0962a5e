"""The service under other loads, each against its own rate on the plain events in the same run."""

import json
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from benchmarks import race
from benchmarks.events import events, model_config
from benchmarks.shapes import Shape
from stream.sources.files.as_json import to_json
from tests.support.encoding import avro_bodies, avro_schema_of
from tests.support.postgres import PostgresServer
from tests.support.processes import DRIFTGAUGE, Scrape, free_port, get, running, wait_for
from tests.support.registry import StandInRegistry, prefixed

ROWS = 2_000_000


def labelled(first: int, rows: int) -> pa.Table:
    table = events(first, rows)
    return table.append_column(
        "label", pa.array(1 * (np.random.default_rng(first + 1).random(rows) < table["score"]))
    )


REFERENCE = labelled(10**9, 50_000)
WITH_LABELS = {"fields": model_config("")["fields"] | {"label": "label"}}


def run(kafka, topic: str, messages: int, **model) -> dict:
    return race.run("service", *race.job_for(kafka, topic, messages, **model), REFERENCE)


def late_labels(kafka, plain: str) -> dict:
    """A label for every decision, on a second topic, in another order. The rate is of messages."""

    def shuffled(first: int, rows: int) -> pa.Table:
        return (
            labelled(ROWS - rows - first, rows)
            .select(["id", "label"])
            .take(np.random.default_rng(0).permutation(rows))
        )

    return run(
        kafka,
        plain,
        2 * ROWS,
        **WITH_LABELS,
        labels={"topic": race.fill(kafka, ROWS, shuffled), "wait": "30d"},
    )


def bad_messages(kafka, every: int) -> dict:
    """In turn: cut short, broken in the middle, not an object, and not UTF-8."""
    spoil = cycle(
        [
            lambda good: good[:-9],
            lambda good: good.replace(b'"score":', b'"score"'),
            lambda good: b"ERROR " + good,
            lambda good: good.replace(b"event", b"\xffvent"),
        ]
    )

    def encode(table: pa.Table) -> list[bytes]:
        messages = to_json(table)
        messages[::every] = [next(spoil)(each) for each in messages[::every]]
        return messages

    return run(kafka, race.fill(kafka, ROWS, encode=encode), ROWS)


def wide_avro(kafka, _) -> dict:
    """The rate is of decisions and their labels together."""
    shape = Shape(200_000, features=120)
    with closing(StandInRegistry()) as registry:

        def encode(table: pa.Table) -> list[bytes]:
            schema = avro_schema_of(table.drop_null()[:1].to_pylist()[0])
            for field in schema["fields"]:
                field["type"] = ["null", field["type"]]
            number = registry.register(schema)
            return [prefixed(number, body) for body in avro_bodies(schema, table.to_pylist())]

        decisions, labels = (
            race.fill(kafka, shape.events, lambda *rows, part=part: part(shape.table(*rows)), encode, 50_000)
            for part in (
                lambda table: table.drop_columns("label"),
                lambda table: table.select(["id", "label"]),
            )
        )
        models = shape.configs(
            decisions, format="avro", labels={"topic": labels, "wait": "30d"}, **WITH_LABELS
        )
        config = race.config_for(kafka, models, schema_registry=registry.url)
        return race.run("service", {"events": 2 * shape.events}, config, shape.reference())


def long_topic(kafka, rows: int) -> str:
    """The same 100,000 events again and again, with other ids and in other hours, which is quick to make."""
    topic, template = kafka.topic(race.PARTITIONS), b"\n".join(to_json(events(0, 100_000)))
    for part in range(rows // 100_000):
        hour = str(np.datetime64("2026-01-01T00") + part).encode()
        messages = template.replace(b"2026-01-01T00", hour).replace(b"event-", b"%d-" % part).split(b"\n")
        kafka.send(topic, messages, race.PARTITIONS, **{"linger.ms": 100, "compression.type": "lz4"})
    return topic


def pending(kafka, rows: int) -> dict:
    return run(
        kafka, long_topic(kafka, rows), rows, **WITH_LABELS, labels={"topic": kafka.topic(), "wait": "300d"}
    )


def replicas(kafka, count: int) -> dict:
    """Their CPU time together, on PostgreSQL, over events that are sent once the group has formed."""
    postgres, topic = PostgresServer(), kafka.topic(race.PARTITIONS * 3)
    _, config = race.job_for(kafka, topic, ROWS)
    config["store"], ports = postgres.database(), [free_port() for _ in range(count)]

    def scrapes() -> list[Scrape]:
        return [Scrape(get(f"http://127.0.0.1:{port}/metrics")) for port in ports]

    def total(name: str) -> float:
        return sum(each.value for scrape in scrapes() for each in scrape.samples if each.name == name)

    with TemporaryDirectory() as folder, ExitStack() as stack:
        stack.callback(postgres.remove)
        pyarrow.parquet.write_table(REFERENCE, Path(folder) / "reference.parquet")
        for port in ports:
            (Path(folder) / f"{port}.yaml").write_text(json.dumps(config | {"listen": f"127.0.0.1:{port}"}))
            stack.enter_context(
                running([*DRIFTGAUGE, "run", "-c", f"{port}.yaml"], folder, stderr=subprocess.DEVNULL)
            )
        wait_for(scrapes)
        time.sleep(5)
        messages = [each for first in range(0, ROWS, 100_000) for each in to_json(events(first, 100_000))]
        before_s = total("process_cpu_seconds_total")
        kafka.send(topic, messages, race.PARTITIONS * 3, **{"linger.ms": 100})
        while scrapes()[0]("events_total") < ROWS:
            time.sleep(1)
        rate = ROWS / (total("process_cpu_seconds_total") - before_s)
        return {"rate": rate, "peak_mb": total("process_resident_memory_bytes") / count / 2**20}


def shaped(**shape) -> Callable:
    return lambda kafka, _: race.run_shape(kafka, Shape(**shape))


LOADS = {
    "5 features": shaped(features=5),
    "20 features": shaped(),
    "100 models, each event for one": shaped(models=100, routed=True),
    "10 events a window": shaped(events=100_000, per_window=10),
    "A million events a window": shaped(events=2_000_000, per_window=1_000_000),
    "Messages of 100 kB": shaped(events=10_000, padding=100_000),
    "1% bad messages": lambda kafka, _: bad_messages(kafka, 100),
    "50% bad messages": lambda kafka, _: bad_messages(kafka, 2),
    "Labels in the event": lambda kafka, _: run(kafka, race.fill(kafka, ROWS, labelled), ROWS, **WITH_LABELS),
    "Labels on a second topic": late_labels,
    "120 features in Avro, labels on a second topic": wide_avro,
    "2 million decisions pending": lambda kafka, _: pending(kafka, 2_000_000),
    "One replica on PostgreSQL, live": lambda kafka, _: replicas(kafka, 1),
    "Three replicas on PostgreSQL, live": lambda kafka, _: replicas(kafka, 3),
}
LONG_LOADS = {
    "10 million decisions pending": lambda kafka, _: pending(kafka, 10_000_000),
    "20 million events": lambda kafka, _: run(kafka, long_topic(kafka, 20_000_000), 20_000_000),
}
"""They run only when `--only` names them."""


def main() -> None:
    loads = race.chosen(LOADS, __doc__, LONG_LOADS)
    race.heading("Load", "Messages per CPU-second", "Of the plain rate", "Memory")
    with race.broker() as kafka:
        topic = race.fill(kafka, ROWS)
        for name, load in loads.items():
            found = load(kafka, topic)
            # Straight after each load, since a shared machine's speed changes from minute to minute.
            share = found["rate"] / run(kafka, topic, ROWS)["rate"]
            race.row(name, f"{found['rate']:,.0f}", f"{share:.0%}", f"{found['peak_mb']:.0f} MB")


if __name__ == "__main__":
    main()
