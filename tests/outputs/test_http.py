import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from prometheus_client.core import GaugeMetricFamily

from stream.outputs.http import metrics_app, probe_app, serving
from tests.support.processes import get, status_of


class CostlyCollector:
    def __init__(self):
        self.collections, self.is_asked, self.may_answer = 0, Event(), Event()

    def describe(self):
        return []

    def collect(self):
        self.collections += 1
        self.is_asked.set()
        self.may_answer.wait(30)
        until_s = time.thread_time() + 0.5
        while time.thread_time() < until_s:
            pass
        yield GaugeMetricFamily("costly", "", 1)


def test_a_crowd_of_scrapers_shares_one_answer_and_holds_up_no_probe():
    collector = CostlyCollector()
    routes = {"/metrics": metrics_app(collector), "/-/healthy": probe_app(lambda: True)}
    with serving("127.0.0.1:0", routes) as url, ThreadPoolExecutor(30) as crowd:
        answers = crowd.map(get, [f"{url}/metrics"] * 30)
        assert collector.is_asked.wait(30) and status_of(f"{url}/-/healthy") == 200
        collector.may_answer.set()
        assert all("costly 1" in answer for answer in answers) and collector.collections <= 2
