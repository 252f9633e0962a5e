"""Rules on the monitor itself: while one of these fires, silence about drift means nothing."""

from stream.outputs.rules.rule import DEPLOYMENT, MODEL, Rule, in_state, lasting, while_served
from stream.outputs.series import PREFIX

MOST_REFUSED = 0.01
MOST_LATE = 0.05
MOST_UNSEGMENTED = 0.05


def _rate(name: str, by: str = MODEL, span: str = "10m") -> str:
    return f"max by ({by}) (rate({PREFIX}{name}[{span}]))"


def _through_a_restart(rule: str, state: str) -> str:
    lately = f'max by ({MODEL}) (last_over_time({PREFIX}status{{state="{state}"}}[15m])) == 1'
    return lasting(rule, MODEL, now=f"({in_state(state)})", lately=f"({lately})")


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
            "Read the service's last log lines. Exit code 2 is a bad config; 1 is a broker or "
            "store that did not answer, or a consumer that Kafka stopped.",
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
        "DriftgaugeModelFailed",
        "critical",
        while_served("DriftgaugeModelFailed", f"{MODEL}, cause", f"{PREFIX}failure_info"),
        hold="2m",
        summary="A model cannot run",
        description="{{ $labels.model }} is not being watched: {{ $labels.cause }}",
        steps=(
            "Read the cause in the alert, on the model's page or in `driftgauge models list`.",
            "Mend the topic, the permission, the reference or the config. After an edit, send SIGHUP.",
            "The model is tried again at least every two minutes, and reads on from where it stopped.",
        ),
    ),
    Rule(
        "DriftgaugeEditNotInForce",
        "warning",
        f"max by ({MODEL}, cause) ({PREFIX}pending_edit_info)",
        hold="5m",
        summary="An edit of a model's config is not in force",
        description="{{ $labels.model }} runs on as it was: {{ $labels.cause }}",
        steps=(
            "Read the cause in the alert. Most often the edit needs the reference's rows, and they are gone.",
            "Undo the edit, put the rows back, or set a reference with `driftgauge reference set`.",
        ),
    ),
    Rule(
        "DriftgaugeReloadRefused",
        "warning",
        f"min by ({DEPLOYMENT}) ({PREFIX}config_last_reload_successful) == 0",
        hold="5m",
        summary="The drift monitor refused its new config",
        description="A replica of {{ $labels.job }} keeps its old config, and would not start with the new.",
        steps=(
            "Read the mistake in the service's log, or run `driftgauge check`.",
            "Mend it, and send SIGHUP again.",
        ),
    ),
    Rule(
        "DriftgaugeChangesUnpublished",
        "warning",
        f"max by ({MODEL}) ({PREFIX}unpublished_events) > 0",
        hold="10m",
        summary="Changes are not being published",
        description="News of {{ $labels.model }}'s changes has not reached the topic in `publish`.",
        steps=(
            "Read Kafka's error in the service's log. The topic may be missing, or may not be written.",
            "Mend it. The news is kept in the store, and is then sent in its order.",
        ),
    ),
    Rule(
        "DriftgaugeSegmentUnwatched",
        "warning",
        f"{_rate('unsegmented_events_total', f'{MODEL}, field', '1h')}\n"
        f"  / ignoring (field) group_left {_rate('events_total', span='1h')} > {MOST_UNSEGMENTED}",
        hold="15m",
        summary=f"Over {MOST_UNSEGMENTED:.0%} of a model's events are in no segment",
        description="{{ $value | humanizePercentage }} of the events of {{ $labels.model }} have a value of "
        "{{ $labels.field }} that has no model of its own.",
        steps=(
            "List the field's values in the model's `segments`, the new one among them, and send SIGHUP.",
            "If the reference has no row of it, "
            "run `driftgauge reference set --model 'MODEL/FIELD=VALUE' --from TIME`.",
            "If you leave those values out on purpose, silence this alert. They count in the whole model.",
        ),
    ),
    Rule(
        "DriftgaugeModelStale",
        "warning",
        _through_a_restart("DriftgaugeModelStale", "stale"),
        hold="5m",
        summary="A model's windows are not being judged",
        description="{{ $labels.model }} has had no window judged in time, or its topic is not being read.",
        steps=(
            "Read the event rate on the pipeline dashboard. If it is zero and nothing is refused, check the "
            "producer, then the service's log for errors from Kafka.",
            "If events are refused, follow DriftgaugeEventsRefused.",
            "If the page says that events are dated in the future, "
            "mend the producer's clock or the model's `timezone`.",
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
        f"{_rate('late_events_total', span='1h')}\n  / {_rate('events_total', span='1h')} > {MOST_LATE}",
        hold="5m",
        summary=f"Over {MOST_LATE:.0%} of a model's events come after their window was judged",
        description="{{ $value | humanizePercentage }} of the events of {{ $labels.model }} are late.",
        steps=(
            "Look for a producer that buffers, retries, sends old events again or has a wrong clock.",
            "Windows up to a week back are judged again with their late events, "
            "so incidents may come late or be withdrawn.",
            "If the delay is normal, raise the model's `grace` above it. Alerts then come that much later.",
        ),
    ),
    Rule(
        "DriftgaugeOffsetsLost",
        "warning",
        # A counter would show no rise after an outage, since nothing was scraped before it.
        f"time() - max by ({MODEL}) ({PREFIX}offsets_lost_timestamp_seconds) < 3600",
        hold="1m",
        summary="Kafka deleted records before they were read",
        description="A loss of {{ $labels.model }}'s records was found {{ $value | humanizeDuration }} ago.",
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
