"""A value means the same whatever type, unit or precision stores it."""

import datetime as dt
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import stream
from detectors import page_hinkley_test, population_stability_index, rolling_fairness_gap
from stream.errors import DriftgaugeError
from stream.events.identity import to_ids
from tests.support.frames import START_MS, as_messages, in_windows, replay, values

NUMBERS = [0.1, 0.2, 0.3, 0.7, 1.5, 12.0, -999.0, 0.00001]
DAY = dt.date(2026, 1, 1)


def typed(kind, convert=lambda each: each):
    return lambda column: pa.array([None if each is None else convert(each) for each in column], kind)


def midnight(days):
    return pd.Timestamp(DAY) + pd.Timedelta(days=days)


# For each kind of value: those to draw from, and the ways to store them.
STORED_AS = {
    "number": (
        NUMBERS,
        [
            typed(pa.float64()),
            typed(pa.float32()),
            typed(pa.float64(), lambda each: float(np.float32(each))),
            typed(pa.decimal128(12, 6), lambda each: Decimal(str(each))),
            typed(pa.string(), str),
            lambda column: pa.array(column, pa.float32()).dictionary_encode(),
        ],
    ),
    "flag": (
        [0, 1],
        [
            typed(pa.bool_(), bool),
            typed(pa.int8()),
            typed(pa.uint64()),
            typed(pa.float32()),
            typed(pa.large_string(), lambda each: str(bool(each))),
            typed(pa.string_view(), lambda each: str(bool(each)).upper()),
        ],
    ),
    "duration": (
        [1, 60, 90, 86_400],
        [typed(pa.duration(unit), lambda each: dt.timedelta(seconds=each)) for unit in ("s", "ms", "ns")]
        + [typed(pa.int64())],
    ),
    "moment": (
        [0, 1, 7, 30],
        [
            typed(pa.date32(), lambda days: midnight(days).date()),
            typed(pa.timestamp("s"), midnight),
            typed(pa.timestamp("ns", "UTC"), midnight),
            typed(pa.timestamp("us", "Asia/Tokyo"), lambda days: midnight(days).tz_localize("UTC")),
        ],
    ),
}


@st.composite
def one_column_twice(draw):
    choices, ways = STORED_AS[draw(st.sampled_from(sorted(STORED_AS)))]
    some = draw(st.lists(st.sampled_from(choices), min_size=1, max_size=12))
    column = (some + [None] * draw(st.integers(0, 1))) * 5
    return [draw(st.sampled_from(ways))(column) for _ in range(2)]


def one_window(features):
    return {"models": {"m": {"window": "1000 rows", "features": features}}}


@settings(max_examples=150)
@given(one_column_twice())
def test_the_same_table_in_two_representations_has_no_difference(columns):
    first, second = (pa.table({"n": each, "c": each}) for each in columns)
    report = stream.replay(second, one_window({"n": "numeric", "c": "categorical"}), reference=first)
    moved = report.results.query("metric in ('psi', 'ks', 'js_distance', 'unseen_rate', 'invalid_rate')")
    assert moved["value"].tolist() == [0] * 7
    assert population_stability_index(*columns) == 0


def saved(frame, folder, name):
    path = folder / name
    if name == "spark":
        for at, part in enumerate(np.array_split(frame.index, 2)):
            frame.loc[part].to_parquet(
                path, partition_cols=["town"], index=False, basename_template=f"{at}-{{i}}.parquet"
            )
        (path / "_SUCCESS").touch()
    elif name == "r.csv":
        text = frame.to_csv(quoting=2, na_rep="<>").replace('"<>"', "NA")
        path.write_text(text.replace(",True", ",TRUE").replace(",False", ",FALSE"))
    elif name == "rows.jsonl":
        path.write_bytes(b"\n".join(as_messages(frame)))
    else:
        (frame.to_csv if name.endswith("csv") else frame.to_parquet)(path)
    return path


CONTAINERS = ["pandas.csv", "r.csv", "pandas.parquet", "rows.jsonl", "spark", "arrow", "polars", "nullable"]


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(CONTAINERS), st.sampled_from(CONTAINERS), st.integers(0, 99))
def test_the_same_table_saved_in_two_ways_has_no_difference(tmp_path_factory, first, second, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "rate": random.choice([0.1, 0.2, 0.3, 0.7, np.nan], 300).astype(np.float32),
            "flag": random.random(300) < 0.3,
            "town": random.choice(["Bern", "Zürich", None], 300),
            "amount": random.integers(0, 10**6, 300),
        },
        index=random.permutation(1000)[:300],
    )
    ways = {
        "arrow": lambda: pa.Table.from_pandas(frame),
        "polars": lambda: pl.from_pandas(frame),
        "nullable": frame.convert_dtypes,
    }
    tables = [
        ways[name]() if name in ways else saved(frame, tmp_path_factory.mktemp("table"), name)
        for name in (first, second)
    ]
    report = stream.compare(*tables)
    assert not report.differs
    assert report.results.query("metric == 'psi'").set_index("field")["value"].to_dict() == dict.fromkeys(
        frame, 0
    )


def test_true_and_one_are_the_same_decision_feature_group_and_label(random):
    flags = pd.DataFrame(random.random((2000, 4)) < 0.4, columns=["decision", "flag", "young", "label"])
    settings = {"favourable": True, "groups": {"young": {"baseline": 0}}}
    fields = {"decision": "decision", "label": "label"}
    same, recoded = (
        replay(in_windows(each, each), flags, {"flag": "categorical"}, fields, **settings)
        for each in (flags, flags.astype(int))
    )
    pd.testing.assert_frame_equal(same.results, recoded.results)
    assert recoded.incidents.empty and set(recoded.results["group"]) == {"", "true", "false"}


def test_a_cut_at_a_tied_value_holds_for_32_bit_floats():
    frame = pd.DataFrame({"ratio": [0.2, 0.7] * 20, "decision": [0, 1] * 20})
    widened = in_windows(frame.astype({"ratio": np.float32}).astype({"ratio": float}))
    report = replay(
        widened, frame, None, {"decision": "decision"}, favourable=1, groups={"ratio": {"cuts": [0.7]}}
    )
    assert values(report, "share", "ratio", ">=0.7") == [0.5]


def test_values_that_only_64_bits_tell_apart_stay_apart():
    reference = 1e9 + np.repeat([0, 1, 2, 3], 25)
    assert population_stability_index(reference, reference + 1) > 1


ARROW_COLUMNS = {
    "uuid": pa.array([uuid.UUID(int=at).bytes for at in range(3)], pa.uuid()),
    "fixed binary": pa.array([b"\xff\x00", b"ab", None], pa.binary(2)),
    "binary": pa.array([b"\xff", b"ab", None]),
    "large binary": pa.array([b"\xff", b"ab", None], pa.large_binary()),
    "binary view": pa.array([b"\xff", b"ab", None], pa.binary_view()),
    "half": pa.array(np.array([0.1, 2, np.nan], np.float16)),
    "wide decimal": pa.array([Decimal("1.50"), Decimal(2), None], pa.decimal256(50, 2)),
    "clock": pa.array([dt.time(1), dt.time(2), None], pa.time32("s")),
    "date": pa.array([DAY, DAY, None], pa.date64()),
    "calendar interval": pa.array([(1, 2, 3), (0, 0, 1), None], pa.month_day_nano_interval()),
    "null": pa.nulls(3),
    "list": pa.array([[1], [], None]),
    "list view": pa.array([[1], [], None], pa.list_view(pa.int8())),
    "vector": pa.array([[1, 2], [3, 4], [5, 6]], pa.list_(pa.float32(), 2)),
    "tensor": pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((3, 2, 2))),
    "map": pa.array([[("a", 1)], [], None], pa.map_(pa.string(), pa.int8())),
    "struct": pa.array([{"odder": b"\xff"}, {"odder": None}, None]),
    "union": pa.UnionArray.from_sparse(
        pa.array([0, 1, 0], pa.int8()), [pa.array([1, 2, 3]), pa.array(list("abc"))]
    ),
    "runs": pa.RunEndEncodedArray.from_arrays([2, 3], ["a", "b"]),
    "bool8": pa.array([1, 0, None], pa.int8()).cast(pa.bool8()),
}
PANDAS_COLUMNS = {
    "period": pd.period_range("2026-01", periods=3, freq="M"),
    "interval": pd.interval_range(0, 3),
    "cut": pd.cut([1, 5, 9], 3),
    "complex": [1j, 2, 3],
    "sparse": pd.arrays.SparseArray([0, 1, np.nan]),
    "uuid objects": [uuid.UUID(int=at) for at in range(3)],
    "mixed": [1, "a", pd.NA],
    "objects": [{1}, object(), None],
    "huge": [10**30, 1, 2],
    "timedelta": pd.to_timedelta([1, 2, None], unit="D"),
    "nullable": pd.array([True, False, None]),
}
TABLES = {
    **{
        name: pa.table(
            {
                "odd": each.take([0, 1, 2] * 20)
                if name != "runs" and "view" not in name
                else pa.concat_arrays([each] * 20),
                "x": np.arange(60) / 7,
            }
        )
        for name, each in ARROW_COLUMNS.items()
    },
    **{
        name: pd.concat([pd.DataFrame({"odd": each})] * 20).assign(x=np.arange(60) / 7)
        for name, each in PANDAS_COLUMNS.items()
    },
    "polars enum": pl.DataFrame(
        {"odd": pl.Series(list("abc") * 20, dtype=pl.Enum(list("abc"))), "x": np.arange(60) / 7}
    ),
}


@pytest.mark.parametrize("name", TABLES)
def test_every_type_is_compared_or_left_out_by_name(name):
    report = stream.compare(TABLES[name], TABLES[name])
    assert not report.differs
    named = [*report.results["field"], *(line.rpartition(": ")[2] for line in report.caveats())]
    assert any(each.startswith("odd") for each in named)


@pytest.mark.parametrize("role", ["numeric", "categorical", "timestamp", "id", "label", "decision"])
@pytest.mark.parametrize("name", TABLES)
def test_every_type_in_every_role_is_read_or_explained(name, role):
    model = {"window": "1h" if role == "timestamp" else "30 rows", "features": {"x": "numeric"}}
    if role in ("numeric", "categorical"):
        model["features"]["odd"] = role
    else:
        model["fields"] = {role: "odd"} | ({"label": {"from": "x", "positive": 0}} if role == "id" else {})
    try:
        report = stream.replay(TABLES[name], {"models": {"m": model}}, reference=TABLES[name])
    except DriftgaugeError as error:
        assert role != "categorical" or name == "null", error
        assert "odd" in str(error) or f"fields.{role}" in str(error) or "time" in str(error)
    else:
        assert values(report, "psi", "x")


def test_periods_and_uuids_in_parquet_equal_their_text(tmp_path):
    frame = pd.DataFrame({"cohort": PANDAS_COLUMNS["period"], "shop": PANDAS_COLUMNS["uuid objects"]})
    table = pa.table({"cohort": pa.array(frame["cohort"]), "shop": ARROW_COLUMNS["uuid"]})
    pq.write_table(table, tmp_path / "a.parquet")
    features = dict.fromkeys(frame, "categorical")
    report = stream.replay(frame.astype(str), one_window(features), reference=tmp_path / "a.parquet")
    assert report.results.query("metric == 'psi'")["value"].tolist() == [0, 0]


def test_a_parquet_footer_that_says_no_rows_is_read(tmp_path):
    pq.write_table(pa.table({"x": np.arange(50.0)}), tmp_path / "a.parquet")
    content = (tmp_path / "a.parquet").read_bytes()
    count_then_row_groups = b"\x16\x64\x19\x1c"  # in Thrift's compact form, 50 is 0x64
    assert content.count(count_then_row_groups) == 1
    (tmp_path / "a.parquet").write_bytes(content.replace(count_then_row_groups, b"\x16\x00\x19\x1c"))
    assert pq.read_metadata(tmp_path / "a.parquet").num_rows == 0
    config = one_window({"x": "numeric"})
    config["models"]["m"]["reference"] = {"file": str(tmp_path / "a.parquet")}
    assert values(stream.replay(pd.DataFrame({"x": np.arange(50.0)}), config), "psi", "x") == [0]


def test_what_is_no_table_is_explained():
    with pytest.raises(DriftgaugeError, match="LazyFrame cannot be read"):
        stream.compare(pl.LazyFrame({"x": [1]}), pl.LazyFrame({"x": [1]}))


@pytest.mark.parametrize(
    "hold",
    [list, iter, lambda each: pd.Series(each, dtype="Float32"), lambda each: pd.Series(each, dtype=object)],
)
def test_page_hinkley_skips_pandas_missing_value(hold):
    assert page_hinkley_test(hold([0, 0, pd.NA, 0, 4, 4, 4])) == 5


@pytest.mark.parametrize("hold", [pd.DataFrame, pl.DataFrame, pa.table])
def test_the_detectors_take_any_table(hold):
    table = hold({"young": [False, True, False, True], "repaid": [1, 1, 1, 0], "x": [0.1, None, 0.3, 0.7]})
    assert rolling_fairness_gap(table, "young", "repaid", 2) == [0, 1]
    assert population_stability_index(table["x"], np.float32([0.1, np.nan, 0.3, 0.7])) == 0


@given(st.sampled_from(["e\u0301", "a\xa0", "nan", "7"]) | st.text(max_size=6), st.lists(st.text(max_size=4)))
def test_an_ids_hash_does_not_depend_on_its_batch(own, others):
    assert to_ids(pa.array([own, "N. ", *others]))[0] == to_ids(pa.array([own]))[0]


def test_an_id_with_a_decomposed_accent_or_a_no_break_space_has_one_hash():
    assert len({to_ids(pa.array([each]))[0] for each in ("caf\xe9", "cafe\u0301", "caf\xe9\xa0")}) == 1


def test_times_in_any_unit_fall_in_the_same_window():
    for unit in ("s", "ms", "us", "ns"):
        times = pa.array([pd.Timestamp(START_MS, unit="ms")] * 5, pa.timestamp(unit)).dictionary_encode()
        config = {
            "models": {"m": {"window": "1h", "fields": {"timestamp": "t"}, "features": {"x": "numeric"}}}
        }
        table = pa.table({"t": times, "x": range(5)})
        (start,) = set(stream.replay(table, config, reference=table).results["start"])
        assert start.value == START_MS * 10**6


def test_polars_integers_of_128_bits_are_numbers(random):
    frame = pl.DataFrame({"amount": random.integers(0, 500, 400)})
    found = stream.compare(frame, frame.cast(pl.Int128))
    assert not found.differs and values(found, "psi", "amount") == [0]
