"""Paths into lists and strings, the record's key, and messages with many rows."""

import json
from contextlib import closing, suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import stream
from stream.config.load import load_config
from stream.config.parts import Column, Shape
from stream.events.json_decoder import JsonDecoder
from stream.events.messages import Messages, pack, pack_headers
from stream.events.scalars import plain_values
from stream.sources.formats import Formats
from tests.support.driver import MODEL
from tests.support.encoding import avro_bodies, json_bodies, message, proto_bodies, proto_file, record
from tests.support.frames import assert_same_results
from tests.support.registry import StandInRegistry, prefixed
from tests.support.servers import FLAT, rows_of

CALLS = [
    {"id": "a", "v": "7", "rows": [{"x": 1.5, "p": [0.2, 0.8], "blob": '{"n": [5]}', "v": "8"}]},
    {
        "id": "b",
        "v": "7",
        "rows": [{"x": 2.5, "p": [0.9], "blob": "no"}, {"x": 3.5, "p": [], "blob": '{"n": [6]}'}],
    },
    {"id": "c", "v": "7", "rows": []},
]
PATHS = {
    "id": "id",
    "x": "numeric",
    "p.1": "numeric",
    "blob.n.0": "numeric",
    "v": "categorical",
    "kafka:key": "categorical",
    "p": "vector",
}


def encoded(registry, form):
    if form.startswith("avro"):
        row = record(
            "Row", x="double", p={"type": "array", "items": "double"}, blob="string", v=["null", "string"]
        )
        more = {"hash": ["null", {"type": "fixed", "name": "Hash", "size": 1}]} if form != "avro" else {}
        schema = record("Call", id="string", v="string", rows={"type": "array", "items": row}, **more)
        return [prefixed(registry.register(schema), body) for body in avro_bodies(schema, CALLS)]
    if form == "protobuf":
        row = message("Row", x="double", p="repeated double", blob="string", v="optional string")
        file = proto_file(message("Event", id="string", v="string", rows="repeated Row"), row)
        return [
            prefixed(registry.register(file, "PROTOBUF"), body, b"\0") for body in proto_bodies(file, CALLS)
        ]
    return [prefixed(1, body) if form == "json_schema" else body for body in json_bodies(CALLS)]


@pytest.mark.parametrize("form", ["json", "json_schema", "avro", "avro, by message", "protobuf"])
def test_rows_in_every_format(form):
    columns = [Column(path, path, kind, path) for path, kind in PATHS.items()]
    with closing(StandInRegistry()) as registry:
        formats = Formats(load_config({"schema_registry": registry.url, "models": {"m": MODEL}}))
        decoder, numbers = formats.decoder(form.split(",")[0], columns, None, Shape("rows")), np.arange(3)
        headers = pack_headers([None] * 3, [b"k0", b"k1", b"k2"], decoder.headers)
        raw = decoder.decode(Messages(pack(encoded(registry, form)), numbers, numbers, None, headers))
    found = {own.path: plain_values(values, own).to_pylist() for own, values in raw.columns.items()}
    assert found.pop("p")[0] == pytest.approx([0.2, 0.8])
    assert found == {
        "id": ["a", "b:0", "b:1"],
        "x": [1.5, 2.5, 3.5],
        "p.1": [0.8, None, None],
        "blob.n.0": [5, None, 6],
        "v": ["8", "7", "7"],
        "kafka:key": ["k0", "k1", "k1"],
    }
    assert {reason: rows.tolist() for reason, rows in raw.dropped.items()} == {"no_rows": [2]}


KEYS = st.sampled_from(["a", "b", "0", "1"])
VALUES = st.recursive(
    st.none() | st.integers(2, 9),
    lambda inner: st.one_of(
        nested := st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
        nested.map(json.dumps),
    ),
    max_leaves=8,
)


def follow(value, steps):
    for step in steps:
        with suppress(TypeError, ValueError):
            value = json.loads(value)
        value = (
            dict(enumerate(value)).get(int(step))
            if isinstance(value, list) and step.isdigit()
            else value.get(step)
            if isinstance(value, dict)
            else None
        )
    return value if isinstance(value, int) else None


@given(
    st.lists(st.lists(st.dictionaries(KEYS, VALUES), min_size=1, max_size=4), min_size=1, max_size=3),
    st.integers(1, 3).flatmap(lambda depth: st.sets(st.tuples(*[KEYS] * depth), min_size=1, max_size=4)),
)
def test_a_path_finds_the_same_whatever_came_before(batches, routes):
    columns = {Column(path := ".".join(route), path, "numeric", ""): route for route in routes}
    decoder = JsonDecoder(list(columns))
    for batch in batches:
        raw = decoder.decode(pack(json_bodies(batch)))
        for column, route in columns.items():
            found = [
                None if own == np.inf else own
                for own in plain_values(raw.columns[column], column).to_pylist()
            ]
            assert found == [follow(row, route) for row in batch]


@pytest.mark.parametrize(
    "name, rows", [("a.jsonl", "items"), ("a.parquet", "items"), ("a.jsonl", "."), (None, "items")]
)
def test_rows_in_files_and_through_init(tmp_path, name, rows):
    flat = rows_of(300).drop(columns="id")
    nested = flat.assign(probabilities=[[1 - own, own] for own in flat["score"]]).drop(columns="score")
    calls = [
        {
            "time": own["time"].iloc[0],
            "items": own.drop(columns=["call", *["time"] * (rows != ".")]).to_dict("records"),
        }
        for _, own in nested.groupby("call", sort=False)
    ]
    source = tmp_path / name if name else pa.Table.from_pylist(calls)
    if name == "a.parquet":
        pd.DataFrame(calls).to_parquet(source)
    elif name:
        source.write_bytes(b"\n".join(json_bodies([own["items"] for own in calls] if rows == "." else calls)))
    (drafted,) = stream.init(source)["models"].values()
    assert drafted["fields"] == {"timestamp": "time", "score": "probabilities.1"}
    assert drafted.setdefault("rows", ".") == rows  # in a file, a bare list is plain rows anyway
    same = {"window": "1m", "reference": {"first": "3m"}, "features": FLAT["features"]}
    found, expected = (
        stream.replay(own, {"models": {"m": model | same}}).results
        for own, model in ((source, drafted), (flat, {"fields": {"timestamp": "time", "score": "score"}}))
    )
    assert_same_results(found, expected)
