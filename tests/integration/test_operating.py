"""What an operator does to a running process, and what befalls it."""

import json
import signal

from tests.support.driver import START_MS
from tests.support.kafka import mainly_kafka_python
from tests.support.processes import status_of, wait_for
from tests.support.project import Project

EVENT = json.dumps({"timestamp": START_MS, "x": 1}).encode()


def write(project, **models):
    """Keeps the address that it listens at."""
    project.config |= {"listen": project.url.removeprefix("http://"), "models": models}
    project.write_config()


def test_sighup_reloads_a_sound_config_and_refuses_a_broken_one(tmp_path, kafka, client):
    project = Project(tmp_path, kafka, client)
    model = project.config["models"]["m"]
    kafka.send(project.topic, [EVENT] * 7)
    with (
        (tmp_path / "log").open("w") as log,
        project.service("driftgauge.yaml", "--log-format", "json", stderr=log) as service,
    ):
        project.scrape_when(lambda scrape: scrape("events_total") == 7)
        write(project, m=model | {"window": "soon"})
        service.send_signal(signal.SIGHUP)
        kafka.send(project.topic, [EVENT])
        project.scrape_when(
            lambda scrape: (scrape("config_last_reload_successful"), scrape("events_total")) == (0, 8)
        )
        write(project, m=model, added=model)
        service.send_signal(signal.SIGHUP)
        scrape = project.scrape_when(lambda scrape: scrape("events_total", model="added") == 8)
        assert (scrape("config_last_reload_successful"), scrape("events_total", model="m")) == (1, 8)
        service.send_signal(signal.SIGTERM)
        assert service.wait(30) == 0
    lines = [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]
    assert any(line["level"] == "error" and "models.m.window" in line["message"] for line in lines)


@mainly_kafka_python
def test_a_deleted_topic_fails_its_model_alone_until_it_is_made_again(tmp_path, kafka, client):
    project, other = Project(tmp_path, kafka, client), kafka.topic()
    model = project.config["models"]["m"]
    write(project, m=model, other=model | {"topic": other})
    kafka.send(other, [EVENT] * 2)
    with project.service():
        project.scrape_when(lambda scrape: scrape("events_total", model="other") == 2)
        admin = kafka.admin()
        admin.delete_topics([other])[other].result(60)
        project.scrape_when(lambda scrape: scrape("status", model="other", state="failed"))
        kafka.send(project.topic, [EVENT] * 3)
        project.scrape_when(lambda scrape: scrape("events_total", model="m") == 3)
        wait_for(lambda: status_of(f"{project.url}/-/ready") == 200)
        kafka.send(kafka.topic(name=other), [EVENT] * 5)
        project.scrape_when(
            lambda scrape: scrape("events_total", model="other") == 7 and not scrape.find("failure_info"), 120
        )
