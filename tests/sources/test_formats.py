"""Avro, Protobuf and JSON Schema, from framed bytes to columns, with a stand-in registry."""

import json
import random
import sys
import uuid
from contextlib import closing
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import count

import numpy as np
import pytest
from google.protobuf import duration_pb2
from google.type import dayofweek_pb2, decimal_pb2, latlng_pb2, money_pb2

from stream.config.load import load_config
from stream.config.parts import Column
from stream.errors import ConfigError, RegistryError
from stream.events import avro
from stream.events.batch import REFUSALS, SKIPS, cast_events
from stream.events.messages import Messages, pack, pack_headers
from stream.events.registered import MAX_UNKNOWN_IDS, Schema
from stream.events.times import INVALID
from stream.sources.formats import Formats
from tests.support.driver import MODEL, START_MS
from tests.support.encoding import (
    Proto,
    avro_bodies,
    message,
    proto_bodies,
    proto_file,
    record,
    register_like,
)
from tests.support.registry import StandInRegistry, guid_header, prefixed

FORMS = ["avro", "protobuf", "json_schema"]
NEW_YEAR = datetime(2026, 1, 1, tzinfo=UTC)
# One field of this type sends a schema to the other Avro library.
FIXED = {"type": "fixed", "name": "Hash", "size": 3}


@pytest.fixture
def registry():
    with closing(StandInRegistry()) as server:
        yield server


def formats_of(registry):
    return Formats(load_config({"schema_registry": registry.url, "models": {"m": MODEL}}))


def decode(registry, form, values, paths, headers=None, zone="UTC"):
    """Each path's values as they are cast, and the positions of what gave no row, by reason."""
    columns = [Column(path, path, kind, path) for path, kind in paths.items()]
    decoder, numbers = formats_of(registry).decoder(form, columns), np.arange(len(values))
    packed = pack_headers(headers or [None] * len(values), [None] * len(values), decoder.headers)
    raw = decoder.decode(Messages(pack(values), numbers * 0, numbers, None, packed))
    assert sorted(np.concatenate([raw.records, *raw.dropped.values()])) == list(numbers), "each counts once"
    assert list(raw.records) == sorted(raw.records) and raw.dropped.keys() <= {*REFUSALS, *SKIPS}
    found = {}
    for column in columns:
        events = cast_events(raw, [column], zone)
        if column.type == "numeric":
            found[column.name] = [None if np.isnan(each) else each for each in events.numbers[column.name]]
        elif column.type == "time":
            found[column.name] = events.times_ms.tolist()
        else:
            categories = events.categories[column.name]
            found[column.name] = categories.labels.take(categories.indices).to_pylist()
        assert len(found[column.name]) == len(raw.records)
    return found, {reason: rows.tolist() for reason, rows in raw.dropped.items()}


def in_avro(registry, schema, rows):
    number = registry.register(schema)
    return [prefixed(number, body) for body in avro_bodies(schema, rows)]


def logical(kind, name, /, **more):
    return {"type": kind, "logicalType": name, **more}


@pytest.mark.parametrize("form", FORMS)
def test_schemas_and_framings_mix_in_one_batch(registry, form):
    rows = [{"x": 1, "kind": 7}, {"note": "n", "x": 2.5, "kind": "b", "inner": {"y": 4.0}}, {"x": "3"}]
    values, headers = [], []
    for row in rows:
        number, indexes, write = register_like(registry, form, row)
        values += [prefixed(number, *write([row]), indexes), *write([row])]
        headers += [None, guid_header(number, indexes)]
    paths = {"x": "numeric", "kind": "categorical", "inner.y": "numeric", "nowhere": "categorical"}
    found, dropped = decode(registry, form, values * 2, paths, headers * 2)
    assert not dropped
    assert found == {
        "x": [1, 1, 2.5, 2.5, 3, 3] * 2,
        "kind": ["7", "7", "b", "b", None, None] * 2,
        "inner.y": [None, None, 4, 4, None, None] * 2,
        "nowhere": [None] * 12,
    }


@pytest.mark.parametrize("form", ["avro", "protobuf"])
def test_each_bad_message_is_refused_by_reason(registry, form):
    number, indexes, write = register_like(registry, form, {"x": 1.5})
    (body,), other = write([{"x": 1.5}]), registry.register({}, "JSON")
    good = prefixed(number, body, indexes)
    bad = {
        "tombstone": [None],
        "empty": [b""],
        "no_schema_id": [b'{"x": 1.5}', b"\0\0\0"],
        "unknown_schema": [prefixed(99, body, indexes), prefixed(2**32 - 1, body, indexes)],
        "wrong_format": [prefixed(other, body, indexes)],
        "invalid_body": [good[:-1], good + b"\xff"],
    }
    values = [good, *(value for each in bad.values() for value in each), good]
    found, dropped = decode(registry, form, values, {"x": "numeric"})
    assert found == {"x": [1.5, 1.5]}
    assert {reason: [values[row] for row in rows] for reason, rows in dropped.items()} == bad
    for value in values[1:-1]:
        assert decode(registry, form, [value], {"x": "numeric", "t": "time"})[0] == {"x": [], "t": []}


def test_json_schema_refuses_as_json_does_and_asks_no_registry(registry):
    values = [b"{}", prefixed(9, b"{"), prefixed(9, b""), b"", prefixed(9, b'{"x": 1}')]
    found, dropped = decode(registry, "json_schema", values, {"x": "numeric"})
    assert (found, dropped) == ({"x": [1]}, {"no_schema_id": [0], "invalid_json": [1], "empty": [2, 3]})
    assert decode(registry, "json_schema", [None], {"x": "numeric"}) == ({"x": []}, {"tombstone": [0]})
    assert not registry.requests


def test_a_flood_of_unknown_ids_costs_few_requests(registry):
    good = in_avro(registry, record("Event", x="long"), [{"x": 1}] * 2)
    values = [prefixed(number, b"\2") for number in range(10, 5010)] + good
    found, dropped = decode(registry, "avro", values, {"x": "numeric"})
    assert (found["x"], len(dropped["unknown_schema"])) == ([1, 1], 5000)
    assert len(registry.requests) == MAX_UNKNOWN_IDS + 1


def rich_avro(registry, **more):
    """Two messages, the second with all that can be null as null, and what each path should give."""
    variable = record("io.debezium.data.VariableScaleDecimal", scale="int", value="bytes")
    inner = record("Inner", y=["null", "float"], e={"type": "enum", "name": "E", "symbols": ["A", "B"]})
    cases = {
        "millis": (logical("long", "timestamp-millis"), NEW_YEAR, "time", START_MS),
        "micros": (logical("long", "timestamp-micros"), NEW_YEAR, "time", START_MS),
        "nanos": (logical("long", "timestamp-nanos"), START_MS * 10**6, "time", START_MS),
        "local": (logical("long", "local-timestamp-millis"), START_MS, "time", START_MS - 3_600_000),
        "never": (logical("long", "local-timestamp-millis"), 2**62, "time", INVALID),
        "day": (logical("int", "date"), date(2026, 1, 1), "time", START_MS - 3_600_000),
        "price": (
            logical("bytes", "decimal", precision=9, scale=2),
            Decimal("-1250.55"),
            "numeric",
            -1250.55,
        ),
        "fine": (logical("bytes", "decimal", precision=38, scale=18), Decimal("12.3"), "numeric", 12.3),
        "loose": (variable, {"scale": 2, "value": b"\x01\xe8\x7a"}, "numeric", 1250.5),
        "id": (logical("string", "uuid"), uuid.UUID(int=1), "categorical", str(uuid.UUID(int=1))),
        "raw": ("bytes", b"a\xff", "categorical", "a\ufffd"),
        "flag": ("boolean", True, "categorical", "true"),
        "first.y": (inner, {"y": 0.1, "e": "B"}, "numeric", 0.1),
        "second.e": ("Inner", {"y": None, "e": "B"}, "categorical", "B"),
        "bag.k": (
            {"type": "map", "values": ["null", "double", "string"]},
            {"j": 1.0, "k": "2"},
            "numeric",
            2,
        ),
        "list.k": ({"type": "array", "items": "Inner"}, [{"y": 1.0, "e": "A"}], "numeric", None),
    }
    names = {path: path.split(".")[0] for path in cases}
    fields = {names[path]: ["null", case[0]] for path, case in cases.items()}
    schema = record("Event", **fields, either=["long", "string", "Inner"], **more)
    shared = dict.fromkeys(more, b"abc")
    full = {names[path]: case[1] for path, case in cases.items()} | {"either": 5}
    values = in_avro(registry, schema, [full | shared, {"either": {"y": 2.0, "e": "A"}} | shared])
    return values, {path: case[2] for path, case in cases.items()}, {p: case[3] for p, case in cases.items()}


@pytest.mark.parametrize("more", [{}, {"hash": FIXED}], ids=["pyruhvro", "fastavro"])
def test_avro_logical_types_unions_and_nesting(registry, more):
    values, paths, expected = rich_avro(registry, **more)
    found, dropped = decode(registry, "avro", values, paths | {"either.y": "numeric"}, zone="Europe/Berlin")
    assert not dropped and found.pop("either.y") == [None, 2]
    assert {path: each[0] for path, each in found.items()} == expected
    assert all(found[path][1] is None for path, kind in paths.items() if kind != "time")


def test_avro_fixed_types_and_a_list_as_a_category(registry):
    price = logical("fixed", "decimal", name="Price", size=5, precision=9, scale=2)
    key, tags = logical("fixed", "uuid", name="Key", size=16), {"type": "array", "items": "string"}
    row = {"price": Decimal("-0.05"), "key": uuid.UUID(int=1).bytes, "tags": ["a", "b"]}
    values = in_avro(registry, record("Event", price=price, key=key, tags=tags), [row])
    found, _ = decode(
        registry, "avro", values, {"price": "numeric", "key": "categorical", "tags": "categorical"}
    )
    assert found == {"price": [-0.05], "key": [str(uuid.UUID(int=1))], "tags": ['["a","b"]']}


def test_avro_fixed_types_of_whole_words_keep_every_bit_in_a_batch(registry):
    price = logical("fixed", "decimal", name="Price", size=8, precision=18, scale=2)
    key = logical("fixed", "uuid", name="Key", size=16)
    # Read as floats, these are NaNs of both kinds and a negative zero.
    odd = uuid.UUID(bytes=bytes.fromhex("0100807f ffffffff 00000080 0100c07f"))
    rows = [{"price": Decimal("-0.05"), "key": odd.bytes}, {"price": None, "key": None}]
    schema = record("Event", price=["null", price], key=["null", "long", key])
    found, _ = decode(
        registry, "avro", in_avro(registry, schema, rows), {"price": "numeric", "key": "categorical"}
    )
    assert found == {"price": [-0.05, None], "key": [str(odd), None]}
    assert isinstance(avro.avro_reader(Schema("AVRO", json.dumps(schema), {}), (), ()), avro._BatchReader)


def test_an_avro_body_that_is_cut_anywhere_or_too_long_is_refused(registry):
    schema = record(
        "Event", x=["null", "double"], note="string", tags={"type": "array", "items": "long"}, y="long"
    )
    (good,) = in_avro(registry, schema, [{"x": 1.5, "note": "n" * 100, "tags": [0, 1], "y": 0}])
    bad = [*(good[:end] for end in range(6, len(good))), *(good + bytes(more) for more in range(1, 20))]
    found, dropped = decode(registry, "avro", [*bad, good], {"x": "numeric"})
    assert (found, dropped) == ({"x": [1.5]}, {"invalid_body": list(range(len(bad)))})


def test_avro_with_loose_names_or_no_record(registry):
    values = in_avro(registry, record("Event", **{"loan-amount": "long"}), [{"loan-amount": 3}])
    values += in_avro(registry, "string", ["text"]) + in_avro(registry, record("Empty"), [{}])
    assert decode(registry, "avro", values, {"loan-amount": "numeric"}) == (
        {"loan-amount": [3, None, None]},
        {},
    )


def test_avro_references_and_a_renamed_field(registry):
    money = record("common.Money", amount="double")
    line = record("Line", total="Money") | {"namespace": "common"}
    event = record("shop.Event", line="common.Line")
    event["fields"][0]["aliases"] = ["item"]
    referred = registry.register(line, references={"common.Money": registry.register(money)})
    (body,) = avro_bodies(event, [{"line": {"total": {"amount": 2.5}}}], money, line)
    whole, lacking = registry.register(event, references={"common.Line": referred}), registry.register(event)
    values = [prefixed(whole, body), prefixed(lacking, body)]
    found, dropped = decode(registry, "avro", values, {"item.total.amount": "numeric"})
    assert (found, dropped) == ({"item.total.amount": [2.5]}, {"unreadable_schema": [1]})


def test_avro_that_would_overflow_the_stack_or_never_end(registry):
    chain = record("Link", x="long", next=["null", "Link"])
    (good,) = in_avro(registry, chain, [{"x": 1, "next": {"x": 2, "next": None}}])
    endless = registry.register(record("Event", x={"type": "array", "items": "null"}))
    values = [good, good[:5] + b"\2" * 900_000, prefixed(endless, b"\xfe\xff\xff\xff\xff\x7f")]
    found, dropped = decode(registry, "avro", values, {"next.x": "numeric"})
    assert (found, dropped) == ({"next.x": [2]}, {"invalid_body": [1], "unreadable_schema": [2]})


def rich_protobuf(registry):
    decimal = proto_file(
        message("Decimal", value="bytes", precision="uint32", scale="int32"),
        name="confluent/type/decimal.proto",
        package="confluent.type",
    )
    day = proto_file(
        message("Date", year="int32", month="int32", day="int32"),
        name="google/type/date.proto",
        package="google.type",
    )
    common = proto_file(message("Money", amount="float"), name="money.proto", package="common")
    cases = {
        "at": ("google.protobuf.Timestamp", "2026-01-01T00:00:00.250Z", "time", START_MS + 250),
        "day": ("google.type.Date", {"year": 2026, "month": 1, "day": 1}, "time", START_MS),
        "plain": ("double", 1.5, "numeric", 1.5),
        "chosen": ("optional sint64", 0, "numeric", 0),
        "wrapped": (".google.protobuf.DoubleValue", 0.0, "numeric", 0),
        "price": ("confluent.type.Decimal", {"value": "Aeh6", "scale": 2}, "numeric", 1250.5),
        "money.amount": ("common.Money", {"amount": 0.1}, "numeric", 0.1),
        "kind": ("Kind", "WEB", "categorical", "WEB"),
        "text": ("string", "é", "categorical", "é"),
        "bag.k": ("repeated BagEntry", {"j": 1.0, "k": 2.0}, "numeric", 2),
        "free.a.b": ("google.protobuf.Struct", {"a": {"b": 3}}, "numeric", 3),
        "next.next.plain": ("Event", {"next": {"plain": 4}}, "numeric", 4),
    }
    names = {path: path.split(".")[0] for path in cases}
    entry = message("BagEntry", key="string", value="double")
    event = message("Event", entry, **{names[path]: case[0] for path, case in cases.items()})
    imports = [f"google/protobuf/{each}.proto" for each in ("timestamp", "wrappers", "struct")]
    imports += [each.name for each in (decimal, day, common)]
    file = proto_file(
        message("Other", x="int32"), message("Outer", event), imports=imports, enums={"Kind": ["APP", "WEB"]}
    )
    number = registry.register(file, "PROTOBUF", {common.name: registry.register(common, "PROTOBUF")})
    rows = [{names[path]: case[1] for path, case in cases.items()}, {}]
    bodies = proto_bodies(file, rows, decimal, day, common, name="shop.Outer.Event")
    values = [prefixed(number, body, indexes=b"\4\2\0") for body in bodies]
    return values, {path: case[2] for path, case in cases.items()}, {p: case[3] for p, case in cases.items()}


def test_protobuf_types_imports_and_presence(registry):
    values, paths, expected = rich_protobuf(registry)
    no_such_type = values[0][:5] + b"\2\x0a"
    found, dropped = decode(registry, "protobuf", [*values, no_such_type], paths)
    assert dropped == {"unreadable_schema": [2]}
    assert {path: each[0] for path, each in found.items()} == expected
    unset = {path: each[1] for path, each in found.items() if paths[path] != "time" and each[1] is not None}
    assert unset == {"plain": 0, "kind": "APP"}


def test_googles_common_types_are_read_though_no_registry_serves_them(registry):
    modules = (money_pb2, decimal_pb2, latlng_pb2, duration_pb2, dayofweek_pb2)
    imports = [type(proto_file()).FromString(module.DESCRIPTOR.serialized_pb) for module in modules]
    cases = {
        "price": ("google.type.Money", {"currency_code": "EUR", "units": -1250, "nanos": -550_000_000}),
        "rate": ("google.type.Decimal", {"value": "2.5e-2"}),
        "place": ("google.type.LatLng", {"latitude": 52.5}),
        "took": ("google.protobuf.Duration", "1.140s"),
        "day": ("google.type.DayOfWeek", "FRIDAY"),
    }
    event = message("Event", **{name: case[0] for name, case in cases.items()})
    file = proto_file(event, imports=[each.name for each in imports])
    bodies = proto_bodies(file, [{name: case[1] for name, case in cases.items()}, {}], *imports)
    values = [prefixed(registry.register(file, "PROTOBUF"), body, b"\0") for body in bodies]
    numbers = {"price": -1250.55, "rate": 0.025, "place.latitude": 52.5, "took": 1.14}
    paths = dict.fromkeys(numbers, "numeric") | dict.fromkeys(("price.currency_code", "day"), "categorical")
    assert decode(registry, "protobuf", values, paths)[0] == {
        **{path: [number, None] for path, number in numbers.items()},
        "price.currency_code": ["EUR", None],
        "day": ["FRIDAY", "DAY_OF_WEEK_UNSPECIFIED"],
    }


def test_protobuf_maps_are_read_as_karapace_spells_them(registry):
    inner = message("Inner", y="double")
    entries = message("AEntry", key="string", value="double"), message("BEntry", key="int32", value="Inner")
    written = proto_file(message("Event", *entries, a="repeated AEntry", b="repeated BEntry"), inner)
    (body,) = proto_bodies(written, [{"a": {"k": 2, "j": 1}, "b": {"7": {"y": 3}}}])
    served = proto_file(message("Event"), inner)
    for number, (name, kind) in enumerate({"a": "map<string, double>", "b": "map<int32, Inner>"}.items(), 1):
        served.message_type[0].field.add(name=name, number=number, type_name=kind, label=Proto.LABEL_OPTIONAL)
    values = [prefixed(registry.register(served, "PROTOBUF"), body, b"\0")]
    found, _ = decode(registry, "protobuf", values, dict.fromkeys(("a.k", "a.none", "b.7.y"), "numeric"))
    assert found == {"a.k": [2], "a.none": [None], "b.7.y": [3]}


def test_a_wanted_field_of_a_type_that_the_schema_lacks_is_not_taken_for_missing(registry):
    file = proto_file(message("Event", x="int32", loan="lost.Loan"))
    values = [prefixed(registry.register(file, "PROTOBUF"), b"\x08\x01", b"\0")]
    assert decode(registry, "protobuf", values, {"loan.x": "numeric"})[1] == {"unreadable_schema": [0]}
    assert decode(registry, "protobuf", values, {"x": "numeric"}) == ({"x": [1]}, {})


def with_imports(registry, amount="double", **where):
    """A message whose `loan.money.amount` is 2, by way of two imports."""
    money = proto_file(message("Money", amount=amount), name="money.proto")
    loan = proto_file(message("Loan", money="Money"), name="loan.proto", imports=[money.name])
    event = proto_file(message("Event", loan="Loan"), imports=[loan.name])
    context = where.get("context", "")
    number = registry.register(money, "PROTOBUF", context=context)
    number = registry.register(loan, "PROTOBUF", {money.name: number}, context=context)
    number = registry.register(event, "PROTOBUF", {loan.name: number}, **where)
    return prefixed(number, *proto_bodies(event, [{"loan": {"money": {"amount": 2}}}], money, loan), b"\0")


def test_imports_are_read_where_subjects_are_served_only_as_text(registry):
    registry.serializes_subjects = False
    values, paths = [with_imports(registry)], {"loan.money.amount": "numeric"}
    assert decode(registry, "protobuf", values, paths) == ({"loan.money.amount": [2]}, {})
    registry.serializes = False
    with pytest.raises(RegistryError, match="only as text"):
        decode(registry, "protobuf", values, paths)
    assert decode(registry, "avro", values, paths)[1] == {"wrong_format": [0]}


def test_one_id_means_each_topics_own_schema_in_its_context(registry):
    values = {
        "loans": with_imports(registry, "double", subject="loans-value"),
        "cards": with_imports(registry, "sint32", subject="cards-value", context=":.eu:"),
    }
    assert values["loans"][:5] == values["cards"][:5]
    formats, column, zero = (
        formats_of(registry),
        Column("x", "loan.money.amount", "numeric", "x"),
        np.arange(1),
    )
    for topic, value in values.items():
        messages = Messages(pack([value]), zero, zero, None)
        assert formats.decoder("protobuf", [column], topic).decode(messages).columns[column].to_pylist() == [
            2
        ]


@pytest.mark.parametrize("form", FORMS)
def test_a_count_of_days_is_a_date_in_the_models_zone(registry, form):
    number, indexes, write = register_like(registry, form, {"at": 1})
    values = [prefixed(number, body, indexes) for body in write([{"at": 20454}, {"at": START_MS}])]
    found, _ = decode(registry, form, values, {"at": "time"}, zone="Europe/Berlin")
    assert found == {"at": [START_MS - 3_600_000, START_MS]}


def test_protobuf_2_tells_absent_from_zero_and_keeps_a_new_enum_value(registry):
    file = proto_file(message("Event", x="int32", kind="Kind"), enums={"Kind": ["APP"]}, syntax="proto2")
    number = registry.register(file, "PROTOBUF")
    values = [prefixed(number, body, b"\0") for body in (b"\x08\x00\x10\x07", b"")]
    found, _ = decode(registry, "protobuf", values, {"x": "numeric", "kind": "categorical"})
    assert found == {"x": [0, None], "kind": ["7", None]}


def test_protobuf_groups_nested_without_end(registry):
    number, indexes, write = register_like(registry, "protobuf", {"x": 1.5, "note": ""})
    bodies = [b"\x7b" * 900_000, b"\x7b" * 2000, *write([{"x": 1.5, "note": "{" * 5000}])]
    values = [prefixed(number, body, indexes) for body in bodies]
    assert decode(registry, "protobuf", values, {"x": "numeric"}) == ({"x": [1.5]}, {"invalid_body": [0, 1]})


@pytest.mark.parametrize("library", ["pyruhvro", "fastavro", "ptars"])
def test_damaged_bodies_never_disturb_their_neighbours(registry, library, capfd):
    form = "protobuf" if library == "ptars" else "avro"
    more = {"hash": FIXED} if library == "fastavro" else {}
    (good, _), paths, expected = (
        rich_protobuf(registry) if form == "protobuf" else rich_avro(registry, **more)
    )
    draw, values = random.Random(0), []
    pieces = [b"", b"\0", b"\1", b"\xff" * 9 + b"\1", b"\xfe" + b"\xff" * 8 + b"\1", b"\xff" * 12]
    for _ in range(3000):
        at = draw.randrange(5, len(good))
        piece = draw.choice([*pieces, *(draw.randbytes(size) for size in (1, 1, 1, 2, 5))])
        values += [good[:at] + piece + good[at + draw.choice([0, 1, 1, len(piece), 999]) :], good]
    found, dropped = decode(
        registry, form, values, paths, zone="UTC" if form == "protobuf" else "Europe/Berlin"
    )
    refused = {row for rows in dropped.values() for row in rows}
    assert len(dropped["invalid_body"]) > 500 and all(row % 2 == 0 for row in refused)
    is_good = np.array([row % 2 == 1 for row in range(len(values)) if row not in refused])
    assert {path: set(np.array(each, object)[is_good]) for path, each in found.items()} == {
        path: {value} for path, value in expected.items()
    }
    assert "panicked" not in capfd.readouterr().err


@pytest.mark.parametrize(("form", "module"), [("avro", "pyruhvro"), ("protobuf", "ptars")])
def test_a_missing_extra_is_one_line(registry, monkeypatch, form, module):
    monkeypatch.delitem(sys.modules, f"stream.events.{form}", raising=False)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ConfigError, match=rf'^format: {form} needs .* pip install "driftgauge\[{form}\]"$'):
        formats_of(registry).decoder(form, [])


def random_type(draw, names, depth=0, in_union=False):
    """A type, and what draws a value of it."""
    scalars = {
        "boolean": lambda: draw.random() < 0.5,
        "long": lambda: draw.randint(-9, 9),
        "double": draw.random,
        "string": lambda: draw.choice(["", "1", "é"]),
        "bytes": lambda: draw.randbytes(2),
    }
    nested = ["record", "record", "map", "array", *([] if in_union else ["union"] * 4)]
    kind = draw.choice([*scalars, "enum", *(nested if depth < 4 else [])])
    if kind in scalars:
        return kind, scalars[kind]
    if kind == "enum":
        return {"type": kind, "name": next(names), "symbols": ["A", "B"]}, lambda: draw.choice("AB")
    (first, one), (second, two) = (random_type(draw, names, depth + 1, kind == "union") for _ in range(2))
    if kind == "record":
        return record(next(names), a=first, b=second), lambda: {"a": one(), "b": two()}
    if kind == "map":
        return {"type": kind, "values": first}, lambda: {key: one() for key in "ab" if draw.random() < 0.7}
    if kind == "array":
        return {"type": kind, "items": first}, lambda: [one() for _ in range(draw.randrange(3))]
    branches = [(first, one), (second, two), ("null", lambda: None)]
    branches = list(
        {each if isinstance(each, str) else each["type"]: (each, of) for each, of in branches}.values()
    )
    branches = draw.sample(branches, draw.randint(2, len(branches)))
    return [each for each, _ in branches], lambda: draw.choice(branches)[1]()


def test_both_avro_libraries_agree_on_random_schemas(registry, capfd):
    draw, names = random.Random(0), (f"N{number}" for number in count())
    for _ in range(80):
        kind, value_of = random_type(draw, names)
        rows = [{"a": value_of(), "hash": b"abc"} for _ in range(12)]
        paths = {".".join(["a", *draw.choices("ab", k=draw.randrange(3))]): "categorical"}
        fast, slow = (
            decode(registry, "avro", in_avro(registry, record("Event", a=kind, **more), rows), paths)
            for more in ({}, {"hash": FIXED})
        )
        assert fast == slow and not fast[1], (kind, paths)
    assert "panicked" not in capfd.readouterr().err
