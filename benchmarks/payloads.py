"""Rows per CPU-second through the service: in messages of many rows, in KServe's log, and as vectors."""

import argparse
import json
from itertools import product
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks import race
from benchmarks.events import CATEGORICAL, NUMERIC, events
from stream.sources.files.as_json import to_json

FLAT, INPUTS = "One row a message", [*NUMERIC, *CATEGORICAL, "sex", "age"]
GROUPS = {"sex": {}, "age": {"cuts": [30]}}
CALLS = {
    "payload": "kserve",
    "columns": INPUTS,
    "fields": {"id": "id", "timestamp": "time", "score": "output.0", "decision": "output.1"},
}


def hundreds(table: pa.Table) -> list[bytes]:
    rows = to_json(table)
    return [b'{"items":[%s]}' % b",".join(rows[at : at + 100]) for at in range(0, len(rows), 100)]


def coded(first: int, rows: int) -> pa.Table:
    """With a number for each category, as a model that takes one tensor needs."""
    table = events(first, rows)
    for name, values in (CATEGORICAL | {"sex": ["f", "m"]}).items():
        table = table.set_column(
            table.column_names.index(name), name, pc.index_in(table[name], pa.array(values))
        )
    return table


def kserve(kafka, rows: int, draw, each: int) -> str:
    """Protocol V1, with each half on a partition of its own choosing."""
    topic, producer = kafka.topic(race.PARTITIONS), kafka.producer(**{"linger.ms": 100})
    for first in range(0, rows, 20_000):
        table = draw(first, 20_000)
        times = np.datetime_as_string(table["timestamp"].to_numpy(), timezone="UTC")
        sides = {
            name: (key, list(zip(*table.select(columns).to_pydict().values(), strict=True)))
            for name, key, columns in (
                ("request", "instances", INPUTS),
                ("response", "predictions", ["score", "decision"]),
            )
        }
        for at in range(0, len(table), each):
            cloud = {"ce_specversion": "1.0", "ce_id": f"call-{first + at}", "ce_time": times[at]}
            for side, (key, values) in sides.items():
                body = json.dumps({key: values[at : at + each]}, separators=(",", ":"))
                headers = cloud | {"ce_type": f"org.kubeflow.serving.inference.{side}"}
                producer.produce(topic, body, partition=hash((side, at)) % race.PARTITIONS, headers=headers)
        producer.flush()
    return topic


def embedded(first: int, rows: int) -> pa.Table:
    vectors = np.random.default_rng(first).normal(0, 0.05, (rows, 384)).round(6)
    return events(first, rows).select(["timestamp"]).append_column("embedding", pa.array(list(vectors)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=600_000)
    parser.add_argument("--rounds", type=int, default=2)
    rows, rounds = vars(parser.parse_args()).values()
    with race.broker() as kafka:
        race.heading("Categories", "Messages", "Rows per CPU-second", "Range", "Over one row a message")
        for kind, draw in (("Numbers", coded), ("Text", events)):
            cases = {
                FLAT: (race.fill(kafka, rows, draw), {}),
                "100 objects, with `rows`": (race.fill(kafka, rows, draw, hundreds), {"rows": "items"}),
                "KServe, 100 rows a call": (kserve(kafka, rows, draw, 100), CALLS),
                "KServe, one row a call": (kserve(kafka, rows, draw, 1), CALLS),
            }
            rates = {name: [] for name in cases}
            for _, (name, (topic, model)) in product(range(rounds), cases.items()):
                job = race.job_for(kafka, topic, rows, **model, groups=GROUPS)
                rates[name].append(race.run("service", *job, draw(10**9, 50_000))["rate"])
            for name, each in rates.items():
                race.row(
                    kind, name, *race.middle_and_range(each), f"{median(each) / median(rates[FLAT]):.2f}"
                )

        model = {"fields": {"timestamp": "timestamp"}, "features": {"embedding": "vector"}, "groups": {}}
        job, config = race.job_for(
            kafka, race.fill(kafka, rows // 10, embedded, step=10_000), rows // 10, **model
        )
        del config["models"]["m"]["favourable"]
        found = [
            [
                race.run(own, job, config, embedded(10**9, 5000))["rate"]
                for own in ("service", "floor", "decoder")
            ]
            for _ in range(rounds)
        ]
        ours, *others = map(median, zip(*found, strict=True))
        race.heading(
            "A vector of 384 numbers",
            "Rows per CPU-second",
            "Over the client and decoder",
            "Over the decoder",
        )
        race.row("The service", f"{ours:,.0f}", *(f"{ours / own:.2f}" for own in others))


if __name__ == "__main__":
    main()
