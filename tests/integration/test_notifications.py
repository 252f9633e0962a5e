"""From events in real Kafka to one notification, a published event and a backfilled history."""

import json
import re
import time
from contextlib import ExitStack, closing

import numpy as np
import pandas as pd

from stream.config.load import load_config
from stream.sources.kafka import broker_for
from stream.sources.kafka.interface import Wanted, partitions_of
from tests.support.alerting import alertmanager, prometheus
from tests.support.frames import as_messages
from tests.support.kafka import mainly_kafka_python
from tests.support.processes import get, wait_for
from tests.support.programs import run_program
from tests.support.project import Project

FEATURES = ["income", *(f"x{at}" for at in range(11)), "unused"]
MODEL = {
    "features": dict.fromkeys(FEATURES, "numeric"),
    "fields": {name: name for name in ("timestamp", "score", "decision", "label")},
}


def rows(random, count, **shifts):
    frame = pd.DataFrame({name: random.normal(shifts.get(name, 0), 1, count) for name in FEATURES})
    score = 1 / (1 + np.exp(-3 - 2 * frame["income"]))
    return frame.assign(
        score=score, decision=(score > 0.5).astype(int), label=(random.random(count) < score).astype(int)
    )


def minutes(random, *shifts):
    """One window for each, the last of which ended ten minutes ago."""
    start_ms = (int(time.time()) // 60 - 10 - len(shifts)) * 60_000
    return pd.concat(
        rows(random, 1000, **own).assign(timestamp=start_ms + at * 60_000) for at, own in enumerate(shifts)
    )


def test_one_cause_pages_its_team_once_and_harmless_drift_pages_nobody(tmp_path, kafka, random):
    project = Project(
        tmp_path, kafka, reference=rows(random, 10_000), alerts={"labels": {"team": "risk"}}, **MODEL
    )
    harmless, harmful = {"unused": 1}, {"unused": 1, "income": -1} | dict.fromkeys(FEATURES[1:6], 0.5)
    frame = minutes(random, *[{}] * 3, *[harmless] * 8, *[harmful] * 2, *[harmful | {"x7": 0.5}] * 4)
    urls = {"driftgauge.yaml": project.url, "second.yaml": project.write_config("second.yaml")}
    with ExitStack() as stack:
        address, pager = stack.enter_context(alertmanager(tmp_path, teams=["risk", "growth"]))
        for config, url in urls.items():
            stack.enter_context(project.service(config))
            wait_for(lambda url=url: get(f"{url}/-/healthy"), what="driftgauge")
        stack.enter_context(
            prometheus(tmp_path, [url.removeprefix("http://") for url in urls.values()], address)
        )
        kafka.send(project.topic, as_messages(frame[:10_500]))
        assert pager.wait_for("firing", alertname="DriftgaugeChange")["labels"]["severity"] == "info"
        assert not pager.pages()

        kafka.send(project.topic, as_messages(frame[10_500:13_500]))
        wait_for(pager.pages, what="a page")
        kafka.send(project.topic, as_messages(frame[13_500:]))
        pager.wait_for("firing", alertname="DriftgaugeDataDrift", field="x7")  # the change has grown
        time.sleep(3)  # longer than the group's interval
        (page,) = pager.pages()
        (alert,) = page["alerts"]
        assert (page["receiver"], alert["labels"]["cause"]) == ("risk", "inputs")
        assert re.search(r"UTC: income under .* Harm: ", alert["annotations"]["description"])
        assert re.search(
            r"var-model=m&from=\d{13}&to=now&var-field=income$", alert["annotations"]["dashboard_url"]
        )

        answer = json.loads(get(f"{project.url}/api/v1/changes?active=true"))
        assert [(own["severity"], own["field"]) for own in answer["changes"]] == [
            ("critical", "income"),
            ("info", "unused"),
        ]


def published(project, topic):
    broker = broker_for(load_config(project.folder / "driftgauge.yaml"))
    with closing(broker.consumer("test", Wanted())) as consumer:
        partitions, events = partitions_of(consumer, topic), []
        ends = consumer.end_offsets(partitions)
        consumer.seek(consumer.first_offsets(partitions))
        while len(events) < sum(ends.values()):
            events += [
                json.loads(value) for own in consumer.poll(1).values() for value in own.values.to_pylist()
            ]
    return events


@mainly_kafka_python
def test_no_change_is_lost_through_a_kill_or_while_its_topic_refuses_it(tmp_path, kafka, client, random):
    settings = {"publish": {"topic": kafka.topic(settings={"max.message.bytes": "20"})}}
    project = Project(tmp_path, kafka, client, reference=rows(random, 10_000), settings=settings, **MODEL)
    kafka.send(
        project.topic,
        as_messages(minutes(random, *[{}] * 3, *[{"income": -1}] * 3, *[{}] * 8, *[{"unused": 1}] * 3)),
    )
    with project.service() as service:
        wait_for(lambda: get(f"{project.url}/-/healthy"), what="driftgauge")
        project.scrape_when(lambda scrape: scrape("unpublished_events") == 3 and scrape.find("change_info"))
        service.kill()
    project.config["publish"] = {"topic": (topic := kafka.topic())}
    project.write_config()
    stored = (tmp_path / "driftgauge.db", tmp_path / "driftgauge.db-wal")
    before = [path.read_bytes() for path in stored]
    project.run("run", "--once")
    events = published(project, topic)
    assert [(own["type"], own["data"]["field"]) for own in events] == [
        ("driftgauge.change.raised", "income"),
        ("driftgauge.change.cleared", "income"),
        ("driftgauge.change.raised", "unused"),
    ]
    assert {own["specversion"] for own in events} == {"1.0"} and len({own["id"] for own in events}) == 3

    for path, content in zip(stored, before, strict=True):  # as if killed between sending and deleting
        path.write_bytes(content)
    project.run("run", "--once")
    assert published(project, topic) == events * 2

    project.run("history", "-o", "history.om")
    run_program(
        "promtool", "tsdb", "create-blocks-from", "openmetrics", tmp_path / "history.om", tmp_path / "tsdb"
    )
    (tmp_path / "tsdb" / "wal").mkdir()
    dumped = re.findall(
        r'"driftgauge_psi", field="income".*} (\S+) (\d+)',
        run_program("promtool", "tsdb", "dump", tmp_path / "tsdb"),
    )
    psi = project.results("history").query("metric == 'psi' and field == 'income'")
    assert [(float(value), pd.Timestamp(int(at), unit="ms", tz="UTC")) for value, at in dumped] == list(
        zip(psi["value"], psi["end"], strict=True)
    )
