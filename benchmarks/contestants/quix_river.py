"""Quix Streams with River: bin counts by window, and at each window's end a PSI and a Page-Hinkley step.

Counts are kept in memory, which is several times faster than the stateful windows of Quix Streams.
"""

import math
import uuid
from bisect import bisect_right
from collections import Counter, defaultdict
from datetime import datetime

from quixstreams import Application
from river.drift import PageHinkley

from benchmarks.meter import Meter


def main():
    meter = Meter()
    plan, seen, first = meter.job["plan"], 0, {}
    edges, categories = list(plan["edges"].items()), list(plan["categories"])
    windows = defaultdict(lambda: {name: Counter() for name in (*plan["edges"], *categories, "sex", "age")})
    detectors = defaultdict(PageHinkley)
    app = Application(
        broker_address=meter.job["servers"],
        consumer_group=uuid.uuid4().hex,
        auto_offset_reset="earliest",
        consumer_extra_config={"fetch.queue.backoff.ms": 10},
        loglevel="ERROR",
    )

    def judge(window):
        for name, counts in window.items():
            reference = first.setdefault(name, counts)
            pairs = [
                (reference[key] / reference.total(), (counts[key] or 1) / counts.total()) for key in reference
            ]
            detectors[name].update(sum((now - was) * math.log(now / was) for was, now in pairs))

    def count(event):
        nonlocal seen
        if not seen:
            meter.start()
        window = windows[datetime.fromisoformat(event["timestamp"]).timestamp() * 1000 // plan["window_ms"]]
        for name, inner in edges:
            window[name][bisect_right(inner, event[name])] += 1
        for name in categories:
            window[name][event[name]] += 1
        window["sex"][event["sex"], event["decision"]] += 1
        window["age"][event["age"] >= 30, event["decision"]] += 1
        seen += 1
        if seen == meter.job["events"]:
            for start in sorted(windows):
                judge(windows[start])
            meter.finish(seen)
            app.stop()

    app.dataframe(app.topic(meter.job["topic"], value_deserializer="json")).update(count)
    app.run()


main()
