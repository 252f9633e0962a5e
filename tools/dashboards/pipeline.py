"""The health of the monitor and of the streams that feed it."""

from stream.events.batch import REFUSALS
from stream.outputs.rules.health import MOST_LATE, MOST_REFUSED
from tools.dashboards.board import Board
from tools.dashboards.looks import bands, words
from tools.dashboards.panels import graph, row, stat
from tools.dashboards.queries import TARGET, Query, gauge, latest, per_second, rate, select

_BUILD = select("build_info", of_model=False)
_OURS = f"and on (job, instance) {_BUILD}"
_EVENTS = per_second("events_total")
_REFUSED_BY_REASON = per_second("rejected_events_total", "model, reason")
_REFUSED = f"sum by (model) ({_REFUSED_BY_REASON})"
# With no traffic a share is unknown, so a zero divisor is dropped.
_REFUSED_SHARE = f"{_REFUSED} / ({_REFUSED} + {_EVENTS} > 0)"
_LATE_SHARE = f"{per_second('late_events_total')} / ({_EVENTS} > 0)"
_REFUSED_LOOK = bands("green", (MOST_REFUSED, "orange")) | {"noValue": "No traffic"}
_LATE_LOOK = bands("green", (MOST_LATE, "orange")) | {"noValue": "No traffic"}

PIPELINE = Board(
    "pipeline",
    "Pipeline",
    "Is the monitor seeing every event, and in time?",
    [
        stat(
            "Monitor",
            "Whether any replica answers and can read the store.",
            Query(f"max({select('store_up', of_model=False)})"),
            look=bands("red") | words({0: ("STORE DOWN", "red"), 1: ("UP", "green")}) | {"noValue": "DOWN"},
            filled=True,
        ),
        stat("Events a second", "Over the chosen models.", Query(f"sum({_EVENTS})")),
        stat(
            "Greatest lag",
            "Offsets yet to be read, for the worst model.",
            Query(f"max({latest('consumer_lag')})"),
        ),
        stat(
            "Refused",
            "The share of records refused, for the worst model.",
            Query(f"max({_REFUSED_SHARE})"),
            "percentunit",
            _REFUSED_LOOK,
        ),
        stat(
            "Late",
            "The share of events that came after their window was judged, for the worst model.",
            Query(f"max({_LATE_SHARE})"),
            "percentunit",
            _LATE_LOOK,
        ),
        stat(
            "Offsets lost a second",
            "Records that Kafka deleted before they were read.",
            Query(f"sum({per_second('lost_offsets_total')})"),
            look=bands("green", (0.001, "red")),
        ),
        row("Keeping up"),
        graph(
            "Event rate", "Events counted in a window.", rate("events_total"), unit="cps", reach=1, width=8
        ),
        graph(
            "Lag",
            "Offsets yet to be read. A saw's teeth are normal; a rising floor is not.",
            gauge("consumer_lag"),
            unit="short",
            reach=1000,
            width=8,
        ),
        graph(
            "Age of the newest judged window",
            "It should fall back each time a window closes. If it only climbs, nothing is being judged.",
            Query(f"time() - {latest('window_end_timestamp_seconds')}", "{{model}}"),
            unit="s",
            reach=1,
            width=8,
        ),
        row("Records left out, and late ones"),
        graph(
            "Refusals by reason",
            " ".join(f"{reason}: {meaning}." for reason, meaning in REFUSALS.items()),
            Query(f"{_REFUSED_BY_REASON} > 0", "{{model}} {{reason}}"),
            unit="cps",
            look={"noValue": "None refused"},
            reach=1,
            width=8,
        ),
        graph(
            "Late share",
            "Events that came after their window was judged. If they are usual, raise the model's grace.",
            Query(_LATE_SHARE, "{{model}}"),
            unit="percentunit",
            look=_LATE_LOOK,
            reach=2 * MOST_LATE,
            width=8,
        ),
        graph(
            "Skipped",
            "Records that hold no event, such as tombstones. They are no fault.",
            rate("skipped_events_total", "model, reason"),
            unit="cps",
            reach=1,
            width=8,
        ),
        row("The process"),
        graph(
            "CPU",
            "Of the busiest replica, as a share of one core.",
            Query(f"max(rate(process_cpu_seconds_total{{{TARGET}}}[$__rate_interval]) {_OURS})", "CPU"),
            unit="percentunit",
            reach=1,
            width=8,
            height=7,
        ),
        graph(
            "Memory",
            "Of the largest replica. It should not grow with traffic.",
            Query(f"max(process_resident_memory_bytes{{{TARGET}}} {_OURS})", "resident"),
            unit="bytes",
            reach=1,
            width=8,
            height=7,
        ),
        stat(
            "Version",
            "Each version that is running, with its Kafka client.",
            Query(f"max by (version, kafka_client) ({_BUILD})", "{{version}} {{kafka_client}}"),
            width=8,
            height=7,
            shows="name",
        ),
    ],
)
