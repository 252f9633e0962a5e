"""Kafka Connect's and Debezium's dates and decimals in JSON: as they are read, and as `init` finds them."""

import json
from base64 import b64encode

import numpy as np
import pytest
import yaml

import stream
from stream.config.load import load_config
from stream.config.parts import Column
from stream.config.values import DAY_MS
from stream.events.batch import cast_events
from stream.events.decoding import Decoder, JsonBodies
from stream.events.messages import Messages, pack
from stream.onboarding.inference.draft import draft_from_messages
from stream.onboarding.inference.topic_sample import sample_topics
from stream.onboarding.inference.writing import model_lines
from stream.onboarding.newest import Newest
from stream.sources.formats import Formats
from tests.support.driver import MODEL, START_MS
from tests.support.registry import guid_of, prefixed

FIRST_DAY = START_MS // DAY_MS
DECIMAL = {"name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "2"}}
DATE = {"name": "io.debezium.time.Date"}


def messages_of(values):
    offsets = np.arange(len(values))
    return Messages(pack(values), offsets * 0, offsets, offsets + START_MS)


def read(values, columns):
    return cast_events(Decoder(columns, JsonBodies).decode(messages_of(values)), columns, "UTC")


def in_base64(number):
    return b64encode(round(number * 100).to_bytes(4, signed=True)).decode()


def changes(rows, **declared):
    """Debezium's inserts, with a schema if any field is declared."""
    after = {"field": "after", "fields": [{"field": name, **more} for name, more in declared.items()]}
    payloads = [{"op": "c", "after": row, "ts_ms": START_MS} for row in rows]
    wrapped = [{"schema": {"fields": [after]}, "payload": each} for each in payloads]
    return [json.dumps(each).encode() for each in (wrapped if declared else payloads)]


def drafted(values, is_everything=True):
    """The model that init writes, and the events that it reads from the same messages."""
    formats = Formats(load_config({"models": {"m": MODEL}}))
    sample = sample_topics({"loans": Newest(messages_of(values), is_everything)}, formats)
    draft = draft_from_messages(sample, START_MS + 100 * DAY_MS)
    model = load_config(yaml.safe_load("\n".join(model_lines("m", draft, ["loans"], None)))).models["m"]
    return model, read(values, model.columns)


@pytest.mark.parametrize(
    "scale, spellings",
    [
        (2, {'"Aeh6"': 1250.5, "1250.5": 1250.5, "1250": 1250, '"1250"': -26587, "1e30": 1e30}),
        (2, {"null": np.nan, '"?"': np.inf, "[1]": np.inf, '{"scale": 1, "value": "Aeh6"}': 12505}),
        (None, {'{"scale": 2, "value": "Aeh6"}': 1250.5, '{"value": "/w==", "scale": 0}': -1, "3": 3}),
        (None, {'{"scale": 2, "value": "?"}': np.inf, '{"value": 1}': np.inf, '"{"': np.inf, "null": np.nan}),
    ],
)
def test_each_spelling_of_a_decimal_is_told_from_the_others(scale, spellings):
    values = [f'{{"x": {each}}}'.encode() for each in spellings]
    events = read(values, [Column("x", "x", "numeric", "x", decimal_scale=scale)])
    np.testing.assert_array_equal(events.numbers["x"], list(spellings.values()))


@pytest.mark.parametrize(
    "spell, declared, scale",
    [
        (in_base64, {"income": DECIMAL}, 2),
        (float, {"income": DECIMAL, "score": DECIMAL}, None),
        (lambda number: {"scale": 2, "value": in_base64(number)}, {}, None),
    ],
    ids=["base64", "numeric", "variable scale"],
)
def test_init_watches_a_decimal_as_one_number(random, spell, declared, scale):
    incomes = random.normal(3000, 900, 300).round(1)
    rows = [{"income": spell(income), "score": round(random.random(), 2)} for income in incomes]
    model, events = drafted(changes(rows, **declared))
    assert list(model.features) == ["income"] and model.features["income"].decimal_scale == scale
    assert model.fields.score and events.numbers["income"].tolist() == incomes.tolist()


@pytest.mark.parametrize("name, declared", [("booked", {"booked": DATE}), ("decided_on", {})])
@pytest.mark.parametrize("days, is_everything", [(12, True), (2, False)])
def test_init_takes_a_date_as_the_time_of_windows_a_day_long(random, name, declared, days, is_everything):
    dates = np.repeat(FIRST_DAY + np.arange(days), 200)
    rows = [{name: day, "amount": int(random.integers(4000, 40_000))} for day in dates.tolist()]
    model, events = drafted(changes(rows, **declared), is_everything)
    assert (model.window, list(model.features)) == ("1d", ["amount"])
    assert events.times_ms.tolist() == (dates * DAY_MS).tolist()


def test_a_file_of_messages_is_told_that_its_dates_count_days(tmp_path, random):
    rows = [{"day": FIRST_DAY + number // 200, "x": random.random()} for number in range(600)]
    (tmp_path / "dump.jsonl").write_bytes(b"\n".join(changes(rows)))
    model = {
        "window": "1d",
        "reference": {"first": "1d"},
        "fields": {"timestamp": {"from": "after.day", "format": "epoch_days"}},
        "features": {"x": {"from": "after.x", "type": "numeric"}},
    }
    results = stream.replay(tmp_path / "dump.jsonl", {"models": {"m": model}}).results
    assert str(results["start"].max().date()) == "2026-01-03"


@pytest.mark.parametrize(
    "value, is_framed", [(prefixed(7, b"\2"), True), (b"\1" + guid_of(7).bytes + b"\2", True), (b"{}", False)]
)
def test_both_framings_are_told_from_plain_json(value, is_framed):
    assert Newest(messages_of([value, value, b"{}", None, None]), True).is_framed == is_framed
