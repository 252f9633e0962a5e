"""For each alert rule, the cases in which it must fire and those in which it must not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from stream.metrics.keys import Kind
from stream.outputs.rules.responses import PAST_LIMIT, RESPONSES
from stream.outputs.series import PREFIX


@dataclass(frozen=True)
class Case:
    """What Prometheus has scraped, and when the rule is looked at."""

    name: str
    series: Mapping[str, str]
    """Each series' values in promtool's notation, one a minute. Two replicas serve them."""
    at: str = "30m"


def sample(name: str, **labels: str) -> str:
    """A series of the cases' model.

    >>> sample("status", state="ok")
    'driftgauge_status{model="credit", state="ok"}'
    """
    pairs = ", ".join(f'{label}="{value}"' for label, value in {"model": "credit", **labels}.items())
    return f"{PREFIX}{name}{{{pairs}}}"


class Cases(NamedTuple):
    """Each firing case gives exactly one alert."""

    firing: Sequence[Case]
    quiet: Sequence[Case]


_BEGAN = "incident_began_timestamp_seconds"
_EVENTS, _LATE, _LOST = (
    sample("events_total"),
    sample("late_events_total"),
    sample("offsets_lost_timestamp_seconds"),
)
_BAD_JSON = sample("rejected_events_total", reason="invalid_json")
_STALE, _CATCHING_UP = sample("status", state="stale"), sample("status", state="catching_up")
_LAG, _OVERDUE = sample("consumer_lag"), sample("labels_overdue")
_PSI, _NOISE = sample("psi", field="income"), sample("psi_noise", field="income")


_FAILURE, _PENDING = sample("failure_info", cause="no topic"), sample("pending_edit_info", cause="no rows")
_RELOADED, _UNSEGMENTED = (
    f"{PREFIX}config_last_reload_successful",
    sample("unsegmented_events_total", field="channel"),
)


def _of_incidents(kind: Kind, metric: str = "psi") -> Cases:
    first, second = (sample(_BEGAN, kind=kind, metric=metric, incident=number) for number in "12")
    return _of_alerts(first, second, other=sample(_BEGAN, kind="other", metric=metric))


def _change(severity: str) -> str:
    return sample(
        "change_began_timestamp_seconds", change="1", cause="inputs", severity=severity, team="risk"
    )


def _of_alerts(first: str, second: str, other: str) -> Cases:
    return Cases(
        firing=(
            Case("an alert is raised", {first: "_x20 60x20", _CATCHING_UP: "0x40"}),
            Case("it was raised before the first scrape", {first: "60x40"}, at="2m"),
            Case("it is still open after catching up", {first: "60x40", _CATCHING_UP: "1x20 0x20"}),
            Case("a backlog does not resolve it", {first: "60x40", _CATCHING_UP: "0x10 1x30"}),
            Case("a restart does not resolve it", {first: "60x24 stale", _CATCHING_UP: "0x24 stale"}),
            Case("one follows another", {first: "60x24 stale", second: "_x25 90x15", _CATCHING_UP: "0x40"}),
        ),
        quiet=(
            Case("no alert is open", {_CATCHING_UP: "0x40"}),
            Case("it has cleared", {first: "60x28 stale", _CATCHING_UP: "0x40"}),
            Case("it was found while catching up", {first: "_x10 60x30", _CATCHING_UP: "1x40"}),
            Case("its model was removed", {first: "60x10 stale", _CATCHING_UP: "0x10 stale"}),
            Case("it is of another kind", {other: "60x40"}),
        ),
    )


CASES = {
    "DriftgaugeChange": _of_alerts(_change("warning"), _change("critical"), sample(_BEGAN, change="1")),
    "DriftgaugeChangesUnpublished": Cases(
        firing=(Case("news stays in the outbox", {sample("unpublished_events"): "0x10 2x30"}),),
        quiet=(Case("it is sent soon", {sample("unpublished_events"): "0x28 2x5"}),),
    ),
    **{response.rule: _of_incidents(kind) for kind, response in RESPONSES.items()},
    RESPONSES["fairness"].rule: _of_incidents("fairness", "parity_gap"),
    PAST_LIMIT.rule: _of_incidents("fairness", "impact_ratio"),
    "DriftgaugePsiHigh": Cases(
        firing=(
            Case("it is above both", {_PSI: "0.3x40", _NOISE: "0.02x40"}),
            Case("a restart does not resolve it", {_PSI: "0.3x24 stale", _NOISE: "0.02x24 stale"}),
        ),
        quiet=(
            Case("a small window is within its noise", {_PSI: "0.3x40", _NOISE: "0.4x40"}),
            Case("it is under the limit", {_PSI: "0.2x40", _NOISE: "0.02x40"}),
            Case("it has fallen back", {_PSI: "0.3x27 0.1x12", _NOISE: "0.02x40", _CATCHING_UP: "0x40"}),
            Case("the window is an old one", {_PSI: "0.3x40", _NOISE: "0.02x40", _CATCHING_UP: "1x40"}),
        ),
    ),
    "DriftgaugeDown": Cases(
        firing=(
            Case("every replica is down", {"up": "1x20 0x20"}),
            Case("the targets are gone", {"up": "1x20 stale"}),
        ),
        quiet=(
            Case("one of several is down", {"up": "1x40", 'up{pod="third"}': "0x40"}),
            Case("it is restarting", {"up": "1x29 0 1x10"}),
        ),
    ),
    "DriftgaugeStoreDown": Cases(
        firing=(Case("the store does not answer", {f"{PREFIX}store_up": "1x20 0x20"}),),
        quiet=(Case("one scrape failed", {f"{PREFIX}store_up": "1x29 0 1x10"}),),
    ),
    "DriftgaugeModelFailed": Cases(
        firing=(
            Case("its topic is gone", {_FAILURE: "_x20 1x20", _STALE: "0x40"}),
            Case("a restart does not resolve it", {_FAILURE: "1x24 stale", _STALE: "0x24 stale"}),
        ),
        quiet=(Case("it has recovered", {_FAILURE: "1x27 stale", _STALE: "0x40"}),),
    ),
    "DriftgaugeEditNotInForce": Cases(
        firing=(Case("the rows are gone", {_PENDING: "1x40"}),),
        quiet=(Case("the edit was undone", {_PENDING: "1x27 stale"}),),
    ),
    "DriftgaugeReloadRefused": Cases(
        firing=(Case("the config has a mistake", {_RELOADED: "1x20 0x20"}),),
        quiet=(Case("it was mended at once", {_RELOADED: "1x27 0 1x12"}),),
    ),
    "DriftgaugeSegmentUnwatched": Cases(
        firing=(Case("a tenth is new", {_EVENTS: "0+1000x40", _UNSEGMENTED: "0+100x40"}),),
        quiet=(Case("a few are", {_EVENTS: "0+1000x40", _UNSEGMENTED: "0+10x40"}),),
    ),
    "DriftgaugeModelStale": Cases(
        firing=(
            Case("the producer has stopped", {_STALE: "0x20 1x20"}),
            Case("a restart does not resolve it", {_STALE: "1x24 stale"}),
            Case("nor does the start after it", {_STALE: "1x24 stale _x3 1x10"}),
        ),
        quiet=(Case("one window came a little late", {_STALE: "0x27 1x2 0x10"}),),
    ),
    "DriftgaugeLagGrowing": Cases(
        firing=(Case("the lag keeps growing", {_LAG: "0+500x60"}, at="45m"),),
        quiet=(
            Case("a backlog is shrinking", {_LAG: "900000-5000x60"}, at="45m"),
            Case("a batch is being worked off", {_LAG: "0x20 900000-20000x40"}, at="42m"),
            Case("the lag is steady", {_LAG: "50000x60"}, at="45m"),
        ),
    ),
    "DriftgaugeStillCatchingUp": Cases(
        firing=(Case("it never catches up", {_CATCHING_UP: "1x140"}, at="130m"),),
        quiet=(Case("it caught up within the hour", {_CATCHING_UP: "1x50 0x90"}, at="130m"),),
    ),
    "DriftgaugeEventsRefused": Cases(
        firing=(
            Case("one in ten is refused", {_EVENTS: "0+900x40", _BAD_JSON: "0+100x40"}),
            Case("all are refused", {_EVENTS: "0x40", _BAD_JSON: "0+100x40"}),
        ),
        quiet=(
            Case("under 1% are refused", {_EVENTS: "0+993x40", _BAD_JSON: "0+7x40"}),
            Case("nothing arrives", {_EVENTS: "900x40", _BAD_JSON: "100x40"}),
        ),
    ),
    "DriftgaugeEventsLate": Cases(
        firing=(
            Case("one in five is late", {_EVENTS: "0+1000x40", _LATE: "0+200x40"}),
            Case("they came in one burst", {_EVENTS: "0+1000x20 41000+1000x20", _LATE: "0x20 20000x20"}),
        ),
        quiet=(Case("3% are late", {_EVENTS: "0+1000x40", _LATE: "0+30x40"}),),
    ),
    "DriftgaugeOffsetsLost": Cases(
        firing=(
            Case("retention overtook the monitor", {_LOST: "_x20 1200x20"}),
            Case("it was down for three hours", {_LOST: "_x180 10800x20"}, at="190m"),
        ),
        quiet=(Case("the loss was long ago", {_LOST: "60x90"}, at="80m"),),
    ),
    "DriftgaugeLabelsOverdue": Cases(
        firing=(Case("labels have stopped", {_OVERDUE: "0x10 1x30"}),),
        quiet=(
            Case("a batch came a little late", {_OVERDUE: "0x20 1x8 0x10"}),
            Case("old labels are yet to be read", {_OVERDUE: "1x40", _CATCHING_UP: "1x40"}),
        ),
    ),
}
