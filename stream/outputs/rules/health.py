"""Rules on the monitor itself: while one of these fires, silence about drift means nothing."""

from stream.outputs.rules.rule import DEPLOYMENT, MODEL, Rule, in_state
from stream.outputs.series import PREFIX

MOST_REFUSED = 0.01
MOST_LATE = 0.05


def _rate(name: str, by: str = MODEL) -> str:
    return f"max by ({by}) (rate({PREFIX}{name}[10m]))"


def _least_lag(offset: str = "") -> str:
    """The least, because a healthy consumer's lag rises and falls with each batch."""
    return f"max by ({MODEL}) (min_over_time({PREFIX}consumer_lag[5m]{offset}))"


_REFUSED = f"sum by ({MODEL}) ({_rate('rejected_events_total', f'{MODEL}, reason')})"

HEALTH_RULES = [
    Rule(
        "DriftgaugeDown",
        "critical",
        f'max by ({DEPLOYMENT}) (up{{job="$job"}}) == 0 or absent(up{{job="$job"}})',
        hold="2m",
        summary="The drift monitor is down",
        description="No replica of {{ $labels.job }} answers Prometheus, so no model is being watched.",
        steps=(
            "Read the service's last log lines. Exit code 2 is a bad config; 1 is a missing topic or "
            "reference, or a broker or store that did not answer.",
            "If it is running, read the error on Prometheus's targets page. `listen` is loopback by "
            "default, which another host or container cannot reach.",
            "If the scrape job has another name, export the rules again with `--job`.",
            "Start it again. It resumes from its store, and loses nothing that Kafka still holds.",
        ),
    ),
    Rule(
        "DriftgaugeStoreDown",
        "critical",
        f"max by ({DEPLOYMENT}) ({PREFIX}store_up) == 0",
        hold="2m",
        summary="The drift monitor cannot read its store",
        description="No replica of {{ $labels.job }} can read the store, so no model's figures are served.",
        steps=(
            "Read the database's error in the service's log.",
            "Check the disk space, permissions and address behind `store` in the config.",
            "No restart is needed: the service keeps trying, and resumes from the offsets in the store.",
        ),
    ),
    Rule(
        "DriftgaugeModelStale",
        "warning",
        in_state("stale"),
        hold="5m",
        summary="A model's windows are not being judged",
        description="{{ $labels.model }} has had no window judged in time, or its topic is not being read.",
        steps=(
            "Read the event rate on the pipeline dashboard. If it is zero and nothing is refused, check the "
            "producer, then the service's log for errors from Kafka.",
            "If events are refused, follow DriftgaugeEventsRefused.",
            "If the model is quiet by design, at night or between batches, raise its `expect_every`.",
        ),
    ),
    Rule(
        "DriftgaugeLagGrowing",
        "warning",
        f"{_least_lag()}\n  - {_least_lag(' offset 10m')} > 1000",
        hold="15m",
        summary="The drift monitor is falling behind its topic",
        description="The lag of {{ $labels.model }} grew by {{ $value | humanize }} offsets in 10 minutes.",
        steps=(
            "Compare the event rate with the CPU on the pipeline dashboard. If the CPU is idle, look in the "
            "log for errors from Kafka or the store.",
            "If it is busy, install the `fast` extra, give the service more CPU, or add replicas, up to one "
            "for each partition.",
            "Make sure that the topic's retention outlasts the backlog.",
        ),
    ),
    Rule(
        "DriftgaugeStillCatchingUp",
        "warning",
        in_state("catching_up"),
        hold="2h",
        summary="A model has been catching up for two hours",
        description="{{ $labels.model }} is still reading old events, and its new drift alerts are held.",
        steps=(
            "If this is a planned backfill and the lag is falling, silence this alert until it ends.",
            "If the lag is not falling, follow DriftgaugeLagGrowing.",
            "Meanwhile, the model's dashboard shows the alerts that are held back.",
        ),
    ),
    Rule(
        "DriftgaugeEventsRefused",
        "warning",
        f"{_REFUSED}\n  / ({_REFUSED}\n    + {_rate('events_total')}) > {MOST_REFUSED}",
        hold="5m",
        summary=f"Over {MOST_REFUSED:.0%} of a model's records are refused",
        description="{{ $value | humanizePercentage }} of the records of {{ $labels.model }} are refused.",
        steps=(
            "Read the reason on the pipeline dashboard. The service's log gives partitions and offsets.",
            "For a reason about time, check `fields.timestamp` and the producer's clock. For any other, look "
            "for a change of format, or a second producer on the topic.",
            "Refused records are in no window, so treat the figures of this period as partial.",
        ),
    ),
    Rule(
        "DriftgaugeEventsLate",
        "warning",
        f"{_rate('late_events_total')}\n  / {_rate('events_total')} > {MOST_LATE}",
        hold="15m",
        summary=f"Over {MOST_LATE:.0%} of a model's events come after their window was judged",
        description="{{ $value | humanizePercentage }} of the events of {{ $labels.model }} are late.",
        steps=(
            "Look for a producer that buffers, retries, sends old events again or has a wrong clock.",
            "If the delay is normal, raise the model's `grace` above it. Alerts then come that much later.",
        ),
    ),
    Rule(
        "DriftgaugeOffsetsLost",
        "warning",
        f"max by ({MODEL}) (increase({PREFIX}lost_offsets_total[1h])) > 0",
        hold="1m",
        summary="Kafka deleted records before they were read",
        description="About {{ $value | humanize }} offsets of {{ $labels.model }} were lost in an hour.",
        steps=(
            "Find why the service was down or behind for longer than the topic's retention.",
            "Raise `retention.ms` on the topic above the longest outage that you plan for.",
            "If the events are kept elsewhere, `driftgauge replay` gives the figures for the gap.",
        ),
    ),
    Rule(
        "DriftgaugeLabelsOverdue",
        "warning",
        f"max by ({MODEL}) ({PREFIX}labels_overdue) == 1\n  unless on ({MODEL}) {in_state('catching_up')}",
        hold="15m",
        summary="A model's labels have stopped coming",
        description="Decisions of {{ $labels.model }} are past their wait with no labels, so its performance "
        "and concept are not being judged.",
        steps=(
            "Read the labels' rate on the performance dashboard. If it is zero, check the job that publishes "
            "them. For labels in the events, check that `fields.label` is still filled.",
            "If labels are read but stay unmatched or expire, compare their ids with the decisions': they "
            "are matched as text. If they are refused, read the reason on the pipeline dashboard.",
            "If labels now take longer, raise `labels.wait`.",
            "Send the missing labels soon. Decisions are dropped after twice the wait; from then on, only "
            "`driftgauge replay --labels` can judge them.",
            "Meanwhile, figures from labels and the diagnosis are those of the newest mature window.",
        ),
        dashboard="performance",
    ),
]
