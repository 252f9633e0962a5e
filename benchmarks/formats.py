"""Events per CPU-second through the service, for the same events in each format."""

import argparse
import sys
from contextlib import closing
from functools import partial
from statistics import median

import pyarrow as pa

from benchmarks import race
from benchmarks.events import events, model_config
from tests.support.encoding import avro_bodies, avro_schema_of, json_bodies, register_like
from tests.support.registry import StandInRegistry, prefixed

FIXED_BYTES = {f"avro, with a fixed field of {size} bytes": size for size in (16, 2)}
BROKEN = {f"{form}, 1% cut short": 0.01 for form in ("avro", "protobuf")}
FORMATS = ("json", "json_schema", "avro", "protobuf", *FIXED_BYTES, *BROKEN)


def encode(registry: StandInRegistry, form: str, table: pa.Table) -> list[bytes]:
    """Each call registers a new schema, so the topic holds many, and some batches mix them."""
    rows = table.set_column(1, "timestamp", table["timestamp"].cast(pa.int64())).to_pylist()
    if form == "json":
        messages = json_bodies(rows)
    elif size := FIXED_BYTES.get(form):
        schema = avro_schema_of(rows[0])
        schema["fields"].append({"name": "hash", "type": {"type": "fixed", "name": "Hash", "size": size}})
        number, bodies = (
            registry.register(schema),
            avro_bodies(schema, (row | {"hash": b"a" * size} for row in rows)),
        )
        messages = [prefixed(number, body) for body in bodies]
    else:
        number, indexes, write = register_like(registry, form.split(",")[0], rows[0])
        messages = [prefixed(number, body, indexes) for body in write(rows)]
    for row in range(0, len(messages), round(1 / BROKEN[form])) if form in BROKEN else ():
        messages[row] = messages[row][:-1]
    return messages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=500_000)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--client", default="confluent")
    options = parser.parse_args()
    rates: dict[str, list[float]] = {form: [] for form in FORMATS}
    with race.broker() as kafka, closing(StandInRegistry()) as registry:
        topics = {
            form: race.fill(kafka, options.events, encode=partial(encode, registry, form)) for form in FORMATS
        }
        shared = {
            "kafka": {"bootstrap.servers": kafka.address},
            "kafka_client": options.client,
            "schema_registry": registry.url,
        }
        for _ in range(options.rounds):
            for form, topic in topics.items():
                config = shared | {"models": {"m": model_config(topic) | {"format": form.split(",")[0]}}}
                result = race.run("service", {"events": options.events}, config, events(10**9, 50_000))
                rates[form].append(result["rate"])
                print(f"{form}: {result['rate']:,.0f}", file=sys.stderr)
    race.heading("Format", "Events per CPU-second", "Range", "Over JSON")
    for form, each in rates.items():
        ratio = median(each) / median(rates["json"])
        race.row(form, *race.middle_and_range(each), f"{ratio:.2f}")


if __name__ == "__main__":
    main()
