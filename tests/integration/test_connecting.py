"""The worked configs of docs/connecting.md, taken from the page and run against a real broker."""

import base64
import json
import shlex
from contextlib import closing
from decimal import Decimal
from functools import partial
from itertools import product
from threading import Event

import numpy as np
import pandas as pd
import pytest
import yaml

import stream
from stream.config.load import load_config
from stream.outputs.report import Report
from stream.service.service import Service
from stream.sources.kafka import broker_for
from stream.store.database import Store
from stream.store.views import findings
from tests.support.driver import START_MS
from tests.support.encoding import avro_bodies, json_bodies, record, register_like
from tests.support.frames import assert_same_results
from tests.support.page import blocks
from tests.support.processes import driftgauge
from tests.support.registry import StandInRegistry, guid_header, prefixed


class Job:
    """Configs from the page, with only their addresses and topic names changed."""

    def __init__(self, folder, kafka, registry, client="auto"):
        self.folder, self._kafka, self._producer = folder, kafka, kafka.producer()
        self._models, self._topics = {}, {}
        self._settings = {"kafka_client": client, "schema_registry": {"url": registry.url}}

    def add(self, heading, suffix="", **overrides):
        config = json.loads(json.dumps(yaml.safe_load(*blocks(heading))))  # with YAML's aliases copied out
        feeds = [each for model in config["models"].values() for each in (model, model.get("labels")) if each]
        self._topics = {name: self._kafka.topic() for name in {each["topic"] for each in feeds}}
        for each in feeds:
            each["topic"] = self._topics[each["topic"]]
        self._models |= {name + suffix: model | overrides for name, model in config["models"].items()}
        config["kafka"]["bootstrap.servers"] = self._kafka.address
        (self.folder / "driftgauge.yaml").write_text(
            json.dumps(config | self._settings | {"models": self._models})
        )
        return self

    def send(self, topic, values, headers=None):
        """To a topic of the config that was added last."""
        for value, each in zip(values, headers or [None] * len(values), strict=True):
            self._producer.produce(self._topics[topic], value, headers=each)
        assert self._producer.flush(60) == 0

    def results(self):
        config = load_config(self.folder / "driftgauge.yaml")
        with closing(Store(config.store)) as store:
            with closing(Service(config, store, broker_for(config))) as service:
                service.run_once(Event(), lambda _: None)
            return Report({name: findings(store, name) for name in config.models}).results


@pytest.fixture
def registry():
    with closing(StandInRegistry()) as server:
        yield server


@pytest.fixture
def job(tmp_path, kafka, registry):
    return partial(Job, tmp_path, kafka, registry)


def value(results, metric, **where):
    found = results[results["metric"] == metric]
    for column, wanted in where.items():
        found = found[found[column] == wanted]
    return found["value"].item()


def decisions(seed, rows=600):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "at": START_MS + np.arange(rows) * 18_000,
            "amount": random.normal(500 + 200 * seed, 400, rows).round(2),
            "channel": random.choice(["web", "app"], rows),
            "score": random.random(rows).round(2),
        }
    )


def iso(row):
    return pd.Timestamp(row["at"], unit="ms").isoformat() + "Z"


def data(row):
    return {key: row[key] for key in ("amount", "channel", "score")}


def connect_row(row, _):
    digits = round(row["amount"] * 100).to_bytes(3, signed=True)
    return {"schema": {"type": "struct"}, "payload": row | {"amount": base64.b64encode(digits).decode()}}, {}


def structured(row, is_ours):
    kind = "loan.decided" if is_ours else "loan.viewed"
    return {
        "specversion": "1.0",
        "id": "a1",
        "source": "/loans",
        "type": kind,
        "time": iso(row),
        "data": data(row),
    }, {}


def binary(row, is_ours):
    return data(row), {"ce_type": "loan.decided" if is_ours else "loan.viewed", "ce_time": iso(row)}


# Each gives a row's event and headers, either as the model's or as one for `where` to leave out.
SHAPES = {
    "Plain": lambda row, _: (row, {}),
    "Kafka Connect": connect_row,
    "Debezium": lambda row, is_ours: ({"op": "uc"[is_ours], "after": row | {"at": row["at"] * 1000}}, {}),
    "CloudEvents, structured": structured,
    "CloudEvents, binary": binary,
    "Many rows in a message": lambda row, _: ({"at": row["at"], "items": [data(row)]}, {}),
}
FORMS = ["json", "json_schema", "avro", "protobuf"]


@pytest.fixture(scope="module")
def plain_results():
    config = yaml.safe_load(*blocks("Plain"))
    del config["models"]["credit"]["reference"]
    results = stream.replay(decisions(1), config, reference=decisions(0)).results
    assert results.query("metric == 'psi' and field == 'amount'")["count"].tolist() == [200] * 3
    return results


@pytest.mark.parametrize("shape", SHAPES)
def test_the_page_shows_the_events_that_are_sent(shape):
    row = json.loads(*blocks("Plain", "json"))
    assert SHAPES[shape](row, True)[0] == json.loads(*blocks(shape, "json"))


def test_each_shape_in_each_format_gives_the_figures_of_plain_json(job, registry, plain_results, client):
    """As the models of one service, which joins its group only once."""
    worked, rows = job(client), decisions(1).to_dict("records")
    decisions(0).to_parquet(worked.folder / "reference.parquet")
    for shape, form in product(SHAPES, FORMS):
        worked.add(shape, f" {shape} {form}", format=form)
        kinds = (True, False) if "where:" in blocks(shape)[0] else (True,)
        events, headers = zip(*(SHAPES[shape](row, kind) for row in rows for kind in kinds), strict=True)
        values = json_bodies(events)
        if form != "json":
            versions = [register_like(registry, form, added | events[0]) for added in ({}, {"added": 1})]
            values, headers = framed(events, headers, versions)
        worked.send("decisions", [*values, None], [*headers, None])
    by_model = worked.results().groupby("model")
    assert len(by_model) == len(SHAPES) * len(FORMS)
    for _, results in by_model:
        of_events = results[results["metric"] != "skipped_rate"]
        assert_same_results(of_events.assign(model="credit").reset_index(drop=True), plain_results)


def framed(events, headers, versions):
    """Mixes the two schemas, the second of which has a new first field, and the two framings."""
    bodies = versions[0][2](events), versions[1][2]([{"added": 1} | each for each in events])
    values, all_headers = [], []
    for row, own in enumerate(headers):
        (number, indexes, _), body = versions[row % 3 == 0], bodies[row % 3 == 0][row]
        in_header = row % 5 == 0
        values.append(body if in_header else prefixed(number, body, indexes))
        all_headers.append(own | guid_header(number, indexes) if in_header else own)
    return values, all_headers


def loans(seed, version, rows=2000):
    random = np.random.default_rng(seed)
    score = random.integers(300, 851, rows)
    return pd.DataFrame(
        {
            "application_id": [f"{version}-{each}" for each in range(rows)],
            "decided_at": "2026-01-01T12:00:00Z",
            "model_version": version,
            "score": score,
            "decision": np.where(score > 500, "APPROVE", "DECLINE"),
            "outcome": np.where(random.random(rows) > (score - 200) / 700, "default", "repaid"),
            "income": random.lognormal(10, 0.5, rows).round(),
            "purpose": random.choice(["car", "home"], rows),
            "sex": random.choice(["f", "m"], rows),
        }
    )


def test_a_lender(job):
    worked, live = job().add("A lender"), {"lender": loans(2, "v7"), "canary": loans(3, "v8", 800)}
    loans(0, "v7").to_parquet(worked.folder / "reference.parquet")
    loans(1, "v8").to_parquet(worked.folder / "canary.parquet")
    both = pd.concat(live.values()).sample(frac=1, random_state=0)
    outcomes = both.query("decision == 'APPROVE'")[["application_id", "outcome"]]
    worked.send("decisions", json_bodies(both.drop(columns="outcome").to_dict("records")))
    worked.send("outcomes", json_bodies(outcomes.to_dict("records")))
    for name, results in dict(list(worked.results().groupby("model"))).items():
        frame = live.pop(name)
        approved = frame[frame["decision"] == "APPROVE"]
        rates = approved["sex"].value_counts() / frame["sex"].value_counts()
        assert set(results["events"]) == {len(frame)} and value(results, "label_coverage") == 1
        assert value(results, "parity_gap", group="f") == pytest.approx(rates["f"] - rates["m"])
        assert value(results, "label_rate", field="") == pytest.approx(
            approved["outcome"].eq("default").mean()
        )
        assert np.isnan(value(results, "auc"))
    assert not live


def payments(seed, rows=2000):
    random = np.random.default_rng(seed)
    score = random.random(rows).round(3)
    return pd.DataFrame(
        {
            "amount": random.lognormal(3.5, 1, rows).round(2),
            "country": random.choice(["DE", "FR"], rows),
            "score": score,
            "decision": np.where(score > 0.9, "BLOCK", "ALLOW"),
            "label": (random.random(rows) < score / 5).astype(int),
        }
    )


def test_card_fraud_once_its_registry_is_back(job, registry):
    worked, live = job().add("Card fraud"), payments(1)
    payments(0).to_parquet(worked.folder / "reference.parquet")
    amount = {"type": "bytes", "logicalType": "decimal", "precision": 12, "scale": 2}
    schema = record(
        "Payment",
        payment_id="string",
        meta=record("Meta", decided_at={"type": "long", "logicalType": "timestamp-micros"}),
        payment=record("Details", amount=amount, card=["null", record("Card", country="string")]),
        result=record(
            "Result", score="float", action={"type": "enum", "name": "Act", "symbols": ["ALLOW", "BLOCK"]}
        ),
    )
    events = [
        {
            "payment_id": f"p{row.Index}",
            "meta": {"decided_at": START_MS * 1000},
            "payment": {"amount": Decimal(f"{row.amount:.2f}"), "card": {"country": row.country}},
            "result": {"score": row.score, "action": row.decision},
        }
        for row in live.itertuples()
    ]
    number, allowed = registry.register(schema), live.query("decision == 'ALLOW'")
    worked.send("payments", [prefixed(number, body) for body in avro_bodies(schema, events)])
    worked.send(
        "chargebacks", json_bodies({"original_id": f"p{at}"} for at in allowed.query("label == 1").index)
    )
    registry.status = 503
    printed = driftgauge("run", "--once", cwd=worked.folder, expect=1).stderr.splitlines()
    cause, ending = [each for each in printed if " INFO " not in each]
    assert f"fraud has failed: The Schema Registry at {registry.url} failed" in cause
    assert ending == "fraud could not run."
    registry.status = None
    results = worked.results()
    assert value(results, "mean", field="amount") == pytest.approx(live["amount"].mean())
    assert value(results, "missing_rate", field="country") == 0
    assert value(results, "label_rate", field="") == pytest.approx(allowed["label"].mean())


def screenings(seed, day, rows=400):
    random = np.random.default_rng(seed)
    sex = random.choice(["f", "m"], rows)
    return pd.DataFrame(
        {
            "screened_at": [f"{day} {hour:02}:30" for hour in random.integers(8, 24, rows)],
            "result": np.where(random.random(rows) < np.where(sex == "f", 0.3, 0.5), "advance", "reject"),
            "experience": random.integers(0, 30, rows),
            "sex": sex,
            "age": random.integers(20, 65, rows),
        }
    )


def test_a_hiring_screen(job):
    worked = job().add("A hiring screen")
    screenings(0, "2025-12-01").to_parquet(worked.folder / "reference.parquet")
    nights = [screenings(seed, day) for seed, day in enumerate(("2026-03-30", "2026-03-31", "2026-04-01"), 1)]
    nightly, quarterly = (shlex.split(line)[1:] for line in blocks("A hiring screen", "sh")[0].splitlines())
    for batch in (nights[0], pd.concat(nights[1:])):
        worked.send("screenings", json_bodies(batch.to_dict("records")))
        driftgauge(*nightly, cwd=worked.folder)
    driftgauge(*quarterly, cwd=worked.folder)
    ratios = pd.read_csv(worked.folder / "quarters.csv").query("metric == 'impact_ratio' and group == 'f'")
    rates = [
        each["result"].eq("advance").groupby(each["sex"]).mean()
        for each in (pd.concat(nights[:2]), nights[2])
    ]
    assert ratios["events"].tolist() == [800, 400]
    assert ratios["value"].tolist() == pytest.approx([each["f"] / each["m"] for each in rates])
