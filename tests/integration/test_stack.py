"""The lender's story through real Kafka, two replicas, Prometheus and Alertmanager."""

import re
import time
from contextlib import ExitStack

import pytest

from stream.config.values import HOUR_MS
from stream.plan.tumbling import Window
from stream.sources import lender
from stream.sources.files.as_json import to_json
from tests.support import grafana
from tests.support.alerting import alertmanager, prometheus
from tests.support.processes import get, wait_for
from tests.support.programs import run_program
from tests.support.project import Project

WINDOW_MS = 600_000
STABLE, INCOMES_FALL, *LATER = (chapter.windows for chapter in lender.CHAPTERS)
INCOME = {"alertname": "DriftgaugeDataDrift", "model": "m", "field": "income"}
# The lender's events as the other two tasks would read them, for the panels that only those fill.
OTHER_TASKS = {
    "multiclass": {"timestamp": "timestamp", "decision": "decision", "label": "label"},
    "regression": {"timestamp": "timestamp", "score": "score", "label": "label"},
}
MODELS = ["m", *OTHER_TASKS]


def zone_in_morning(time_ms):
    """Where it is 8 o'clock then. A stream's first night or weekend would hide the story's smaller shifts."""
    return f"Etc/GMT{(time_ms // HOUR_MS - 8 + 12) % 24 - 12:+d}"


class Story:
    """Told in the last few hours' event time, so that the test sets its pace."""

    def __init__(self, folder, kafka):
        self._start_ms = (int(time.time() * 1000) // WINDOW_MS - sum(LATER) - 20) * WINDOW_MS
        model = lender.model_config(lender.TOPIC, "10m", "1s", "reference.parquet")
        model["timezone"] = zone_in_morning(self._start_ms)
        del model["topic"], model["reference"]  # the project has its own
        self.project = Project(folder, kafka, reference=lender.reference(0).to_pandas(), **model)
        models = self.project.config["models"]
        shared = {key: models["m"][key] for key in ("topic", "window", "grace", "timezone", "reference")}
        for task, fields in OTHER_TASKS.items():
            models[task] = shared | {"task": task, "fields": fields, "features": {"debt_ratio": "numeric"}}
        self.project.url = self.project.write_config()
        self._told = 0

    def tell(self, windows):
        """Sends that many windows, and half of the next, which closes them and itself stays open."""
        half = lender.EVENTS_PER_WINDOW // 2
        first, self._told = self._told, self._told + windows
        messages = [message for number in range(first, self._told + 1) for message in self._messages(number)]
        self.send(messages[half if first else 0 : -half])
        end_s = (self._start_ms + self._told * WINDOW_MS) / 1000
        return self.project.scrape_when(
            lambda scrape: all(
                scrape(f"{which}_end_timestamp_seconds", model=model) == end_s
                for which in ("window", "mature_window")
                for model in MODELS
            )
        )

    def send(self, messages):
        self.project.kafka.send(self.project.topic, messages)

    def _messages(self, number):
        start_ms = self._start_ms + number * WINDOW_MS
        return to_json(lender.window_events(0, number, Window(start_ms, start_ms + WINDOW_MS)))


def test_drift_pages_and_resolves_dashboards_fill_and_a_dead_monitor_pages(tmp_path, kafka):
    story = Story(tmp_path, kafka)
    urls = {"driftgauge.yaml": story.project.url, "second.yaml": story.project.write_config("second.yaml")}
    instances = [url.removeprefix("http://") for url in urls.values()]
    with ExitStack() as stack:
        address, pager = stack.enter_context(alertmanager(tmp_path))
        replicas = []
        for config, url in urls.items():
            replicas.append(stack.enter_context(story.project.service(config)))
            wait_for(lambda url=url: get(f"{url}/-/healthy"), what="driftgauge")
        server = stack.enter_context(prometheus(tmp_path, instances, address))

        assert story.tell(STABLE)("status", model="m", state="ok") == 1
        wait_until_scraped(server)
        assert not server.values('ALERTS{model="m"}')

        story.send([b"not JSON"])
        story.tell(INCOMES_FALL)
        alert = pager.wait_for("firing", **INCOME)
        assert re.match(
            r"m, incident \d+: income under [\d,]+: \d+% → \d+% of events, since \d{4}-.* UTC\.",
            alert["annotations"]["description"],
        )
        assert alert["annotations"]["dashboard_url"].endswith("/d/driftgauge-model?var-model=m")
        pager.wait_for("firing", alertname="DriftgaugePredictionDrift", model="m", field="score")
        assert not pager.alerts("resolved", **INCOME)

        scrape = story.tell(sum(LATER))
        pager.wait_for("resolved", **INCOME)
        for name in ("ConceptDrift", "PerformanceChanged", "FairnessGapChanged", "ImpactRatioPastLimit"):
            pager.wait_for("firing", alertname=f"Driftgauge{name}", model="m")
        pager.wait_for("firing", alertname="DriftgaugePsiHigh", field="history_years")
        run_program("promtool", "check", "metrics", input=scrape.text)
        at_s = wait_until_scraped(server)
        for dashboard in grafana.DASHBOARDS.values():
            check_queries(server, dashboard, instances, at_s)
        assert shown(server, "Status", "model") == dict.fromkeys(MODELS, "ALERTING")
        began = scrape.find("incident_began_timestamp_seconds")
        assert shown(server, "Open alerts", "incident") == {
            each.labels["incident"]: each.value * 1000 for each in began
        }

        pager.wait_for("firing", field="history_years")
        pager.notifications.clear()
        for replica in replicas:
            replica.kill()
        pager.wait_for("firing", alertname="DriftgaugeDown", job="driftgauge")
        assert not pager.alerts("resolved", field="history_years"), "a dead monitor is no good news"
        assert shown(server, "Status", "model") == dict.fromkeys(MODELS, "NO SIGNAL")


def wait_until_scraped(server):
    """Returns a time by which both replicas had been scraped since the call."""
    scraped = f"timestamp(driftgauge_store_up) > {time.time() + 1}"
    wait_for(lambda: len(server.values(scraped)) == 2, what="a scrape of both replicas")
    return time.time()


def check_queries(server, dashboard, instances, at_s):
    opening = grafana.opening_choices(dashboard, server.label_values)
    for query in grafana.queries(dashboard):
        chosen = opening | {"model": model_for(query, opening["model"])}
        expr = grafana.expand(query.expr, chosen)
        both = server.values(expr, at_s)
        assert both and (query.is_instant or server.over_time(expr, at_s)), f"{query.where}: no data"
        assert not query.labels or query.labels & {name for labels in both for name, _ in labels}, query.where
        alone = [
            server.values(grafana.expand(query.expr, chosen | {"instance": each}), at_s) for each in instances
        ]
        # The replicas are scraped at different moments, so their rates differ a little.
        slack = 0.25 if "rate(" in expr else 0
        assert alone[0].keys() == alone[1].keys() == both.keys(), query.where
        for labels, value in both.items():
            assert value in [pytest.approx(each[labels], rel=slack, abs=0) for each in alone], query.where


def model_for(query, opening):
    """The lender must fill every panel but those of another task."""
    if re.search(r"driftgauge_(estimated_)?(mae|rmse|bias)", query.expr):
        return "regression"
    return "multiclass" if re.search('driftgauge_macro_f1|field="label"', query.expr) else opening


def shown(server, title, label):
    """What a panel of the overview shows now, by one label."""
    overview = grafana.DASHBOARDS["overview"]
    panel = next(panel for panel in overview["panels"] if panel["title"] == title)
    chosen = grafana.opening_choices(overview, server.label_values)
    words = {
        float(value): look["text"]
        for mapping in panel["fieldConfig"]["defaults"].get("mappings", ())
        for value, look in mapping["options"].items()
    }
    values = server.values(grafana.expand(panel["targets"][0]["expr"], chosen))
    return {dict(labels).get(label): words.get(value, value) for labels, value in values.items()}
