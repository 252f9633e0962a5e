"""Each model server's messages give the figures of the same rows sent flat."""

import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

import stream
from stream.events.payloads import pairing
from stream.service import tracker
from tests.support.frames import START_MS, assert_same_results
from tests.support.servers import FLAT, KINDS, SELDON_TOPICS, Record, model_for, records_of, rows_of

REFERENCE = rows_of(1000, seed=1).drop(columns="time")
ROWS = rows_of(300)


def flat_results(rows=ROWS):
    return stream.replay(rows, {"models": {"m": FLAT | {"window": "1m"}}}, reference=REFERENCE).results


def started(drive, kind, **more):
    topics = {"topic": SELDON_TOPICS} if kind == "seldon" else {}
    model = model_for(kind) | topics | more
    return drive(partitions=3, reference=REFERENCE, topics=dict.fromkeys(SELDON_TOPICS, 3), **model)


def produce(driver, records, random=None, rows=ROWS):
    now_ms, times = driver.now_ms, dict(zip(rows["call"], pd.to_datetime(rows["time"]), strict=True))
    for record in records:
        topic = SELDON_TOPICS[record.is_response] if record.key else "events"
        driver.now_ms = round(times[record.key.decode()].timestamp() * 1000) if record.key else now_ms
        partition = random.integers(3) if random else 0
        driver.broker.send(topic, [record.value], record.key, record.headers, partition)
    driver.now_ms = now_ms


def send(driver, records, random=None):
    produce(driver, records, random)
    driver.wait(1)


def refused(driver):
    return dict(driver.findings().tally.refused)


@pytest.mark.parametrize("kind", KINDS)
def test_in_any_order_and_through_restarts(drive, random, kind):
    driver, records = started(drive, kind), records_of(kind, ROWS)
    records = [records[at] for at in random.permutation(len(records))]
    for start in range(0, len(records), 150):
        send(driver, records[start : start + 150], random)
        driver.restart()
    driver.skip(600)
    driver.skip(600)
    assert_same_results(driver.report().results, flat_results())
    assert (refused(driver), driver.scrape()("waiting_calls")) == ({}, 0)


def saved(folder, kind, rows=ROWS):
    """As a copy of the topic where the record matters, and else as JSON Lines in dated folders."""
    records = records_of(kind, rows)
    if KINDS[kind] in ("mlflow", "sagemaker"):
        for day in (0, 1):
            (part := folder / f"capture/2026/01/0{day + 1}").mkdir(parents=True)
            (part / "00.jsonl").write_bytes(b"\n".join(record.value for record in records[day::2]))
        return folder / "capture"
    times = pd.to_datetime(rows.groupby("call", sort=False)["time"].first()).repeat(2)
    table = {
        "key": pa.array([record.key for record in records], pa.binary()),
        "value": [record.value for record in records],
        "topic": [SELDON_TOPICS[record.is_response] if record.key else "events" for record in records],
        "timestamp": times.tolist(),
        "headers": pa.array(
            [list(record.headers.items()) for record in records],
            pa.list_(pa.struct({"key": pa.string(), "value": pa.binary()})),
        ),
    }
    pyarrow.parquet.write_table(pa.table(table), folder / "copy.parquet")
    return folder / "copy.parquet"


@pytest.mark.parametrize("kind", KINDS)
def test_from_files(tmp_path, kind):
    config = {"models": {"m": model_for(kind) | {"window": "1m"}}}
    found = stream.replay(file := saved(tmp_path, kind), config, reference=REFERENCE)
    assert_same_results(found.results, flat_results())
    (model,) = (drafted := stream.init(file))["models"].values()
    assert (model["payload"], model["fields"]["score"]) == (KINDS[kind], "output.1")
    assert list(model["features"].values()) == ["numeric", "numeric", "categorical"]
    means = stream.replay(file, drafted).results.query("metric == 'mean' and field == 'score'")
    assert (means["value"] * means["events"]).sum() == pytest.approx(ROWS["score"].sum())


def test_a_capture_can_be_the_reference(tmp_path):
    config = {"models": {"m": model_for("sagemaker csv") | {"window": "1m"}}}
    found = stream.replay(
        ROWS.assign(output=[[0, own] for own in ROWS["score"]]),
        config,
        reference=saved(tmp_path, "sagemaker csv"),
    )
    assert_same_results(
        found.results, stream.replay(ROWS, {"models": {"m": FLAT | {"window": "1m"}}}, reference=ROWS).results
    )


def test_row_n_of_a_call_gets_its_label(drive):
    fields = model_for("kserve v1")["fields"] | {"label": "label"}
    model = model_for("kserve v1") | {"fields": fields, "labels": {"topic": "labels", "wait": "30d"}}
    reference = REFERENCE.assign(label=REFERENCE.index % 2)
    driver = drive(reference=reference, topics={"labels": 1}, **model)
    send(driver, records_of("kserve v1", ROWS))
    driver.produce_frame(ROWS[["id"]].assign(label=ROWS.index % 2), topic="labels")
    driver.wait(5)
    assert (driver.scrape()("labels_total"), driver.scrape()("unmatched_labels")) == (len(ROWS), 0)


def whole(inputs, outputs=None):
    outputs = outputs or [{"name": "p", "shape": [1, 2], "datatype": "FP32", "data": [0.2, 0.8]}]
    call = {"id": "a", "time": START_MS, "request": {"inputs": inputs}, "response": {"outputs": outputs}}
    return Record(json.dumps(call).encode())


def tensor(shape, data):
    return [{"name": "x", "shape": shape, "datatype": "FP32", "data": data}]


@pytest.mark.parametrize(
    "bad, reason",
    [
        (whole(tensor([1, 3], [1, 2])), "malformed_tensor"),
        (whole(tensor([-1, 3], [1, 2, 3])), "malformed_tensor"),
        (whole(tensor([10**12, 10**12], [1, 2, 3])), "malformed_tensor"),
        (whole(tensor("1x3", [1, 2, 3])), "malformed_tensor"),
        (whole(tensor([2, 3], [1, 2, 3, 4, 5, 6])), "malformed_tensor"),
        (whole(tensor([1, 4], [1, 2, 3, 4])), "wrong_width"),
        (Record(b'{"instances": [[1, 2, 3], [1, 2]], "predictions": [1, 2]}'), "malformed_tensor"),
        (Record(json.dumps({"instances": [[1, 2, 3]] * 100_001}).encode()), "too_many_rows"),
        (Record(b'{"instances": [[1, 2, 3]]}'), "no_call_id"),
        (Record(b'{"status": "ready"}'), "not_a_call"),
        (Record(b'{"instances": [[1, 2'), "invalid_json"),
    ],
    ids=lambda own: own if isinstance(own, str) else "",
)
def test_a_bad_call_spoils_only_itself(drive, bad, reason):
    driver, good = started(drive, "kserve v2"), whole(tensor([1, 3], [[30, 100.5, 2]]))
    send(driver, [good, bad, good])
    assert (driver.scrape()("events_total"), refused(driver)) == (2, {reason: 1})


@pytest.mark.on_each_store
def test_a_half_with_no_partner_is_shown_then_counted_and_forgotten(drive):
    driver, records = started(drive, "kserve v1"), records_of("kserve v1", ROWS)[:20]
    send(driver, records[1:-1])
    assert (driver.scrape()("waiting_calls"), refused(driver)) == (2, {})
    driver.skip(400)
    driver.skip(10)
    assert (driver.scrape()("waiting_calls"), refused(driver)) == (0, {"unpaired": 2})


def test_an_outage_uses_none_of_the_wait(drive):
    driver, records = started(drive, "kserve v1"), records_of("kserve v1", ROWS)
    send(driver, records[::2])
    for record in records[1::2]:
        driver.broker.send("events", [record.value], None, record.headers, 1)
    driver.now_ms += 3_600_000
    driver.restart()
    driver.wait(5)
    assert (driver.scrape()("events_total"), refused(driver)) == (len(ROWS), {})


def test_what_waits_is_bounded(drive, monkeypatch):
    monkeypatch.setattr(pairing, "MOST_WAITING_BYTES", 10_000)
    driver, requests = started(drive, "kserve v1"), records_of("kserve v1", ROWS)[::2]
    for start in range(0, 300, 30):
        send(driver, requests[start : start + 30])
    waiting = driver.scrape()("waiting_calls")
    assert 0 < waiting < 150 and refused(driver) == {"unpaired": 300 - waiting}


def test_a_backlog_on_two_topics_is_read_in_step(drive, monkeypatch):
    monkeypatch.setattr(tracker, "_CROWDED_CALLS", 400)
    monkeypatch.setattr("stream.service.lane._BATCH_RECORDS", 500)
    monkeypatch.setattr(pairing, "MOST_WAITING_BYTES", 200_000)  # too little for all the requests
    driver, rows = started(drive, "seldon"), rows_of(5000)
    produce(driver, records_of("seldon", rows), rows=rows)
    driver.restart()
    driver.wait(10)
    assert (driver.scrape()("events_total"), refused(driver)) == (len(rows), {})


def test_a_reference_is_gathered_from_two_topics(drive):
    def fill(driver):
        produce(driver, records_of("seldon", ROWS))

    model = model_for("seldon") | {"topic": SELDON_TOPICS}
    driver = drive(
        topics=dict.fromkeys(SELDON_TOPICS, 1),
        fill=fill,
        models={"m": model | {"reference": {"first": "5m"}}},
    )
    driver.skip(600)
    driver.skip(600)
    assert driver.scrape()("reference_rows") == ROWS["time"].lt("2026-01-01T00:05").sum()


OURS = {"where": {"header:ce_inferenceservicename": "m"}}


def of_another_service(records):
    return [own._replace(headers=own.headers | {"ce_inferenceservicename": b"other"}) for own in records]


def test_calls_skipped_by_a_header_and_rows_skipped_by_a_field_are_all_counted(drive):
    driver = started(drive, "kserve v1", where=OURS["where"] | {"purpose": "car"})
    records = records_of("kserve v1", ROWS)
    send(driver, [*of_another_service(records[:20]), *records])
    assert driver.findings().tally.skipped["filter"] == 20 + (ROWS["purpose"] != "car").sum()


def test_an_archive_may_open_with_another_services_calls(tmp_path):
    events = [
        {"specversion": "1.0", "data": json.loads(own.value)}
        | {name.removeprefix("ce_"): value.decode() for name, value in own.headers.items()}
        for own in records_of("kserve v1", ROWS)
    ]
    other = json.dumps(events[0] | {"inferenceservicename": "other", "padding": "x" * 100_000})
    (tmp_path / "log.jsonl").write_text("\n".join([*[other] * 400, *map(json.dumps, events)]))
    config = {"models": {"m": model_for("kserve v1") | OURS | {"window": "1m"}}}
    found = stream.replay(tmp_path / "log.jsonl", config, reference=REFERENCE).results
    assert found.query("metric == 'volume'")["value"].sum() == len(ROWS)


def test_requests_that_wait_are_deleted_when_the_payload_leaves_the_config(drive):
    driver = started(drive, "kserve v1")
    send(driver, records_of("kserve v1", ROWS)[::2])
    driver.restart({"m": FLAT})
    driver.skip(60)
    driver.skip(60)
    with driver.store.read("m") as transaction:
        assert transaction.waiting.chunks() == [] and transaction.tally.events == 0
