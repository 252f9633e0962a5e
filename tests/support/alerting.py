"""Real Prometheus and Alertmanager on the shipped configs. Only addresses and times are rewritten."""

import json
import urllib.error
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from urllib.parse import urlencode

import yaml

from stream.config.values import duration_ms
from tests.support.processes import ROOT, free_port, get, running, wait_for
from tests.support.programs import program, run_program

_HOLDS_SHORTER_BY = 20


class Pager:
    """A webhook receiver."""

    def __init__(self):
        self.notifications = []

    def alerts(self, status, **labels):
        return [
            alert
            for notification in list(self.notifications)
            for alert in notification["alerts"]
            if alert["status"] == status and labels.items() <= alert["labels"].items()
        ]

    def pages(self):
        """The notifications of firing alerts that would reach a person."""
        firing = [each for each in list(self.notifications) if each["status"] == "firing"]
        return [each for each in firing if each["receiver"] not in ("notices", "nobody")]

    def wait_for(self, status, **labels):
        return wait_for(lambda: self.alerts(status, **labels), what=f"{labels} to be {status}")[0]


class Prometheus:
    def __init__(self, address):
        self._url = f"http://{address}/api/v1"

    def _ask(self, path, **parameters):
        try:
            return json.loads(get(f"{self._url}/{path}?{urlencode(parameters)}"))["data"]
        except urllib.error.HTTPError as error:
            raise AssertionError(f"{parameters}: {error.read().decode()}") from None

    def values(self, expr, at_s=""):
        """By each series' labels."""
        found = self._ask("query", query=expr, time=at_s)["result"]
        return {tuple(sorted(each["metric"].items())): float(each["value"][1]) for each in found}

    def over_time(self, expr, end_s):
        return self._ask("query_range", query=expr, start=end_s - 120, end=end_s, step=1)["result"]

    def label_values(self, series, label):
        return self._ask(f"label/{label}/values", **{"match[]": series})


@contextmanager
def alertmanager(folder, teams=()):
    """Gives its address, and the pager that its receivers call. Each team gets a route, as a user adds it."""
    with _webhook() as (url, pager):
        config = _shipped("alertmanager.yml")
        config["route"] |= {"group_wait": "2s", "group_interval": "2s"}
        config["route"]["routes"] += [{"matchers": [f'team="{team}"'], "receiver": team} for team in teams]
        config["receivers"] += [{"name": team} for team in teams]
        for receiver in config["receivers"]:
            receiver["webhook_configs"] = [{"url": url}]
        (folder / "alertmanager.yml").write_text(yaml.safe_dump(config))
        flags = ["--config.file=alertmanager.yml", "--storage.path=silences", "--cluster.listen-address="]
        with _server("prometheus-alertmanager", flags, folder) as address:
            yield address, pager


@contextmanager
def prometheus(folder, targets, alertmanager_address):
    config, rules = _shipped("prometheus.yml"), _shipped("rules.yml")
    config["global"] |= {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config["alerting"]["alertmanagers"][0]["static_configs"][0]["targets"] = [alertmanager_address]
    config["scrape_configs"][0]["static_configs"][0]["targets"] = targets
    for group in rules["groups"]:
        for rule in group["rules"]:
            rule["for"] = f"{duration_ms(rule['for']) // _HOLDS_SHORTER_BY}ms"
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    (folder / "rules.yml").write_text(yaml.safe_dump(rules))
    with _server(
        "prometheus", ["--config.file=prometheus.yml", "--storage.tsdb.path=tsdb"], folder
    ) as address:
        yield Prometheus(address)


def promtool_test(folder, series, **checks):
    """promtool's verdict on these checks, given the shipped rules and one sample a minute."""
    test = {"interval": "1m", "input_series": series, **checks}
    rules = str(ROOT / "prometheus/rules.yml")
    (folder / "case.yml").write_text(yaml.safe_dump({"rule_files": [rules], "tests": [test]}))
    return run_program("promtool", "test", "rules", folder / "case.yml")


def _shipped(name):
    return yaml.safe_load((ROOT / "prometheus" / name).read_text())


@contextmanager
def _server(name, flags, folder):
    address = f"127.0.0.1:{free_port()}"
    with running([program(name), *flags, f"--web.listen-address={address}", "--log.level=warn"], folder):
        wait_for(lambda: get(f"http://{address}/-/ready"), what=name)
        yield address


@contextmanager
def _webhook():
    pager = Pager()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            pager.notifications.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", pager
        finally:
            server.shutdown()
