"""The rows in a topic's newest messages, whatever their format, layout and envelope."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detectors.arrays import Ints
from stream.config.parts import HEADER, KEY, Column, Format, Shape
from stream.errors import InputError
from stream.events.batch import RawBatch
from stream.events.casts import among, to_categories
from stream.events.decoding import with_plain_decimals
from stream.events.framing import unframe
from stream.events.messages import Messages
from stream.events.registered import UnreadableSchemaError
from stream.events.times import ANY_DAYS, with_days_as_dates
from stream.onboarding.inference.envelopes import CLOUD_HEADERS, Envelope, find_envelope
from stream.onboarding.inference.layouts import SURVEYED, Layout, layout_of, rows_in, surveyed
from stream.onboarding.inference.paths import by_path
from stream.onboarding.inference.profile import words_of
from stream.onboarding.newest import Newest, decoded, together
from stream.sources.files.json_rows import parse_json
from stream.sources.formats import Formats, codec_of

_SERVICE = ("ce_inferenceservicename", "ce_component")
SAMPLED_HEADERS = frozenset({*CLOUD_HEADERS, *_SERVICE, KEY})
_MOST_ROWS = 50_000
_MOST_SCHEMAS = 10


class TopicSample(NamedTuple):
    """The arrays are by row."""

    columns: Mapping[str, pa.Array]
    dotted: Collection[str]
    layout: Layout
    envelope: Envelope
    record_times_ms: Ints
    partitions: Ints
    is_everything: bool


def sample_topics(newest: Mapping[str, Newest], formats: Formats) -> TopicSample:
    """By topic. The first says how all are laid out."""
    messages, (topic, first), envelope = together(newest), next(iter(newest.items())), Envelope()
    form, objects = (
        _unframed(messages, formats, topic)
        if first.is_framed
        else ("json", [*map(parse_json, messages.values.to_pylist())])
    )
    layout = replace(layout_of(objects, messages, topic), format=form)
    if layout.payload and form == "json":
        envelope.where = _one_service(messages)
        shape = Shape(
            payload=layout.payload,
            where=tuple((path, (value,)) for path, value in envelope.where.items()),
            response_topic=[*newest][-1] if len(newest) > 1 else None,
        )
        raw = decoded(
            newest, {own: formats.decoder("json", SURVEYED, own, shape) for own in newest}, SURVEYED
        )
        table = pa.table({own.name: raw.columns[own].cast(pa.string()) for own in SURVEYED})[-_MOST_ROWS:]
        (layout, rows), records = surveyed(layout, table), raw.records[-_MOST_ROWS:]
    else:
        layout = replace(layout, payload=None)
        found = [
            (at, row)
            for at, own in enumerate(objects)
            for row in (rows_in(own, layout.rows) if layout.rows else [own])
            if row and isinstance(row, dict)
        ][-_MOST_ROWS:]
        if not found:
            raise InputError("none of its newest messages is a JSON object. Write the config by hand.")
        records, rows = np.array([at for at, _ in found]), [row for _, row in found]
        for name in CLOUD_HEADERS & messages.headers.keys():
            for row, value in zip(rows, messages.text_at(name).take(records).to_pylist(), strict=True):
                row |= {HEADER + name: value} if value else {}
        envelope = find_envelope(rows)
    columns, dotted = by_path(rows)
    keep = np.ones(len(rows), bool)
    for path, wanted in envelope.where.items():
        if path in columns:
            keep &= among(to_categories(columns[path]), [wanted])
    keep |= not keep.any()  # Debezium, just after its snapshot: the rows have the same shape
    asked = {
        Column(path, path, "numeric", "", decimal_scale=envelope.scales.get(path)): values.filter(keep)
        for path, values in columns.items()
    }
    plain = with_plain_decimals(RawBatch(asked, records := records[keep])).columns
    columns = {column.path: _as_dates(column.path, values, envelope) for column, values in plain.items()}
    assert messages.record_times_ms is not None
    is_everything = all(own.is_everything for own in newest.values()) and len(rows) < _MOST_ROWS
    return TopicSample(
        columns,
        dotted,
        layout,
        envelope,
        messages.record_times_ms[records],
        messages.partitions[records],
        is_everything,
    )


def _one_service(messages: Messages) -> dict[str, str]:
    """Several of KServe's services, and a transformer beside its predictor, may log to one topic."""
    where = {}
    for name in _SERVICE:
        if len(counts := Counter(messages.text_at(name).drop_null().to_pylist())) > 1:
            where[HEADER + name] = "predictor" if "predictor" in counts else counts.most_common(1)[0][0]
    return where


def _unframed(messages: Messages, formats: Formats, topic: str) -> tuple[Format, list[Any]]:
    """The commonest schema's format, and each message as if it were JSON."""
    objects: list[Any] = [None] * len(messages)
    framed = unframe(messages)
    if pc.mean(pc.starts_with(framed.bodies, '{"')).as_py() > 1 / 2:
        for row, body in zip(framed.rows, framed.bodies.to_pylist(), strict=True):
            objects[row] = parse_json(body)
        return "json_schema", objects
    if not formats.has_registry:
        raise InputError(
            "its messages are framed for a Schema Registry. Name that with --schema-registry URL."
        )
    schema_id = next(framed.by_frame())[0].schema_id
    if not (commonest := formats.lookup("AVRO", topic)(schema_id)):
        raise InputError(f"the Schema Registry does not know its schema {schema_id}. Check the URL.")
    form: Format = "protobuf" if commonest.kind == "PROTOBUF" else "avro"
    framed = unframe(messages, has_indexes=form == "protobuf")
    for frame, positions in islice(framed.by_frame(), _MOST_SCHEMAS):
        if (
            schema := formats.lookup(commonest.kind, topic)(frame.schema_id)
        ) and schema.kind == commonest.kind:
            try:
                found = codec_of(form).objects(schema, frame.indexes, framed.bodies.take(positions))
            except UnreadableSchemaError as error:
                raise InputError(f"its schema {frame.schema_id} cannot be read: {error}.") from None
            for at, own in found.items():
                objects[framed.rows[positions[at]]] = own
    return form, objects


def _as_dates(path: str, values: pa.Array, envelope: Envelope) -> pa.Array:
    """Counts of days as dates, where a schema says that they are, or else their name and every value do."""
    if path in envelope.dates:
        return with_days_as_dates(values, ANY_DAYS)
    if pa.types.is_string(values.type) and words_of(path)[-1] in ("date", "on"):
        dates = with_days_as_dates(values)
        if not pc.any(pc.equal(dates, values)).as_py():
            return dates
    return values
