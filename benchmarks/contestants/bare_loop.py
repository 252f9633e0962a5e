"""What a careful engineer would write by hand: bin counts by window. No validation, store or detector."""

from bisect import bisect_right
from datetime import datetime

import orjson

from benchmarks.contestants.clients import confluent_batches
from benchmarks.meter import Meter


def main():
    meter = Meter()
    plan = meter.job["plan"]
    window_s, windows, current = plan["window_ms"] // 1000, {}, None
    loads, parse = orjson.loads, datetime.fromisoformat
    for values in confluent_batches(meter):
        for value in values:
            event = loads(value)
            window = parse(event["timestamp"]).timestamp() // window_s
            if window != current:
                if window not in windows:
                    windows[window] = (
                        [(name, edges, [0] * (len(edges) + 1)) for name, edges in plan["edges"].items()],
                        [(name, dict.fromkeys(known, 0)) for name, known in plan["categories"].items()],
                        {"f": [0, 0], "m": [0, 0]},
                        [[0, 0], [0, 0]],
                    )
                current, (numeric, categorical, by_sex, by_age) = window, windows[window]
            for name, edges, counts in numeric:
                counts[bisect_right(edges, event[name])] += 1
            for name, counts in categorical:
                counts[event[name]] += 1
            by_sex[event["sex"]][event["decision"]] += 1
            by_age[event["age"] >= 30][event["decision"]] += 1
    meter.finish(sum(sum(numeric[0][2]) for numeric, *_ in windows.values()))


main()
