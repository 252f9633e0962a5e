"""The service under other loads, each against its own rate on the plain events in the same run."""

import argparse
import json
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from benchmarks import race
from benchmarks.events import events, model_config
from stream.sources.files.as_json import to_json
from tests.support.kafka import KafkaServer
from tests.support.postgres import PostgresServer
from tests.support.processes import DRIFTGAUGE, Scrape, free_port, get, running, wait_for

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
    def encode(table: pa.Table) -> list[bytes]:
        return [each[:-9] if at % every == 0 else each for at, each in enumerate(to_json(table))]

    return run(kafka, race.fill(kafka, ROWS, encode=encode), ROWS)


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


def main() -> None:
    loads = {
        "labels in the event": lambda kafka, _: run(
            kafka, race.fill(kafka, ROWS, labelled), ROWS, **WITH_LABELS
        ),
        "labels on a second topic": late_labels,
        "1% bad messages": lambda kafka, _: bad_messages(kafka, 100),
        "50% bad messages": lambda kafka, _: bad_messages(kafka, 2),
        "one replica, live": lambda kafka, _: replicas(kafka, 1),
        "three replicas, live": lambda kafka, _: replicas(kafka, 3),
        "2 million decisions pending": lambda kafka, _: pending(kafka, 2_000_000),
        "10 million decisions pending": lambda kafka, _: pending(kafka, 10_000_000),
        "50 million events": lambda kafka, _: run(kafka, long_topic(kafka, 50_000_000), 50_000_000),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", help="run only the loads whose names hold one of these")
    only = parser.parse_args().only or [""]
    with TemporaryDirectory() as folder:
        kafka = KafkaServer.named_or_started(Path(folder))
        try:
            topic = race.fill(kafka, ROWS)
            plain = run(kafka, topic, ROWS)
            print("| Load | Messages per CPU-second | Of the plain rate | Peak memory |\n|---|---|---|---|")
            for name, load in {"plain": lambda *_: plain, **loads}.items():
                if name == "plain" or any(part in name for part in only):
                    found = load(kafka, topic)
                    share = found["rate"] / plain["rate"]
                    print(
                        f"| {name} | {found['rate']:,.0f} | {share:.0%} | {found['peak_mb']:.0f} MB |",
                        flush=True,
                    )
        finally:
            kafka.stop()


if __name__ == "__main__":
    main()
