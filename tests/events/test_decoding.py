import json

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream.config.parts import Column
from stream.events import times
from stream.events.batch import MAX_MESSAGE_BYTES
from stream.events.casts import to_categories, to_numbers
from stream.events.json_decoder import JsonDecoder
from stream.events.messages import MessageBuffer, Messages, pack

X, NESTED, CODE = (
    Column("x", "x", "numeric", ""),
    Column("y", "a.b", "numeric", ""),
    Column("c", "c", "categorical", ""),
)
NEW_YEAR_MS = 1_767_225_600_000

json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.integers()
    | st.text(max_size=8)
    | st.sampled_from(["1.5", "true"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner, max_size=2),
    max_leaves=3,
)
objects = st.dictionaries(st.sampled_from(["x", "a", "c"]), json_values).map(lambda d: json.dumps(d).encode())
messages = st.lists(
    objects | st.none() | st.binary(max_size=12) | objects.map(lambda text: text[:-1]), max_size=30
)


def labels(raw):
    found = to_categories(raw)
    return found.labels.take(found.indices).to_pylist()


@given(messages)
def test_every_record_is_counted_once(values):
    raw = JsonDecoder([X, NESTED, CODE]).decode(pack(values))
    assert sorted([*raw.records, *(row for rows in raw.dropped.values() for row in rows)]) == list(
        range(len(values))
    )
    assert len(to_numbers(raw.columns[X])) == len(labels(raw.columns[CODE])) == len(raw.records)


@given(messages, messages)
def test_earlier_batches_do_not_change_the_result(earlier, values):
    used = JsonDecoder([X, NESTED, CODE])
    used.decode(pack(earlier))
    first, second = used.decode(pack(values)), JsonDecoder([X, NESTED, CODE]).decode(pack(values))
    for column in (X, NESTED):
        np.testing.assert_array_equal(to_numbers(first.columns[column]), to_numbers(second.columns[column]))


def test_each_bad_message_has_its_reason():
    values = [b'{"x":1}', None, b"", b"\xff", b"[]", b'{"x":1}{"x":2}', b'\n{\n "x": 3\n}\n', b'{"c":"\xe9"}']
    raw = JsonDecoder([X]).decode(pack([*values, b"{" + b" " * MAX_MESSAGE_BYTES + b"}"]))
    assert to_numbers(raw.columns[X]).tolist() == [1, 3]
    assert {reason: rows.tolist() for reason, rows in raw.dropped.items()} == {
        "tombstone": [1],
        "empty": [2],
        "invalid_utf8": [3, 7],
        "not_an_object": [4],
        "invalid_json": [5],
        "too_large": [8],
    }


def test_a_dotted_path_is_nested_or_flat():
    raw = JsonDecoder([NESTED]).decode(pack([b'{"a":{"b":1}}', b'{"a.b":2}', b'{"a":3}', b'{"a":{"b":"?"}}']))
    np.testing.assert_array_equal(to_numbers(raw.columns[NESTED]), [1, 2, np.nan, np.inf])


def test_keys_are_only_ever_keys():
    odd = Column("odd", "it's \"odd\"'); --", "numeric", "")
    raw = JsonDecoder([odd, X]).decode(pack([json.dumps({odd.path: 7, "X": 2, "x": 1}).encode()]))
    assert [raw.columns[each].to_pylist() for each in (odd, X)] == [[7], [1]]


def test_categories_have_one_spelling_in_messages_and_files():
    texts = [
        b'{"c":2}',
        b'{"c":2.0}',
        b'{"c":"2"}',
        b'{"c":"01"}',
        b'{"c":true}',
        b'{"c":"True"}',
        b'{"c":""}',
    ]
    raw = JsonDecoder([CODE]).decode(pack(texts))
    assert labels(raw.columns[CODE]) == ["2", "2", "2", "01", "true", "true", None]
    assert labels(pa.array([2.0, 1e12, 0.5, np.nan])) == ["2", "1000000000000", "0.5", None]
    assert labels(pa.array(["Zu\u0308rich", "1.000e+00"])) == ["Z\u00fcrich", "1"]
    assert labels(pa.array([True, None])) == ["true", None]


def test_a_32_bit_float_is_the_number_that_it_prints_as():
    assert to_numbers(pa.array([0.7], pa.float32())).tolist() == [0.7]


SPELLINGS = [
    "2026-01-01T00:00:00Z",
    "2026-01-01T09:00:00+09:00",
    "2026-01-01 09:00 +0900",
    "2026-01-01 00:00:00",
    "2026-01-01",
    "2026/01/01 00:00",
    "2026-01-01T00:00:00.000000000Z",
    *(str(NEW_YEAR_MS // 1000 * scale) for scale in (1, 10**3, 10**6, 10**9)),
]


@given(st.lists(st.sampled_from(SPELLINGS), min_size=1))
def test_spellings_of_a_moment_agree_alone_and_mixed(spellings):
    assert set(times.to_times(pa.array(spellings), "UTC")) == {NEW_YEAR_MS}


@pytest.mark.parametrize("others", [[], ["junk"]])
def test_a_time_without_an_offset_is_in_the_models_zone(others):
    assert times.to_times(pa.array(["2026-01-01 09:00:00", *others]), "Asia/Tokyo")[0] == NEW_YEAR_MS
    assert times.to_times(pa.array(["2026-01-01T00:00:00Z", *others]), "Asia/Tokyo")[0] == NEW_YEAR_MS


def test_times_that_cannot_be_read():
    found = times.to_times(
        pa.array(["03-04-2026", "03-04-26", "20260101", "soon", "2026-13-01", "-5", None]), "UTC"
    )
    assert found.tolist() == [times.AMBIGUOUS] * 3 + [times.INVALID] * 3 + [times.MISSING]
    found = times.to_times(pa.array(["01-01-2026 00:00", "soon", None]), "UTC", "%d-%m-%Y %H:%M")
    assert found.tolist() == [NEW_YEAR_MS, times.INVALID, times.MISSING]


@given(st.lists(messages.filter(len), min_size=1), st.integers(0, 200))
def test_a_buffer_gives_back_what_it_was_given_however_small_it_starts(polls, size):
    buffer = MessageBuffer(size)
    for values in polls:
        buffer.add(Messages(pack(values), np.zeros(len(values), int), np.arange(len(values)), None))
    assert buffer.messages().values.to_pylist() == [value for values in polls for value in values]
