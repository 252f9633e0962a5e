"""One model's groups. Green is kept for a group whose whole interval is within the limit."""

from stream.metrics.catalogue import METRICS
from tools.dashboards.board import Board, Choice
from tools.dashboards.looks import FILLED_CELL, PLAIN, words
from tools.dashboards.panels import Column, Panel, graph, repeated, row, stat, table, timeline
from tools.dashboards.queries import Query, gauge, latest, with_interval
from tools.dashboards.shared import STATUS, STATUS_HELP, STATUS_LOOK, open_alerts_table

_GROUP = "field, group"
_ATTRIBUTE = 'field="$field"'
_CHOSEN = f'{_ATTRIBUTE}, group=~"$group"'
_LIMIT = latest("min_impact_ratio")
_NO_GROUPS = "No group is reported"
_NO_GAP = "The baseline, or not measured"


def _of_groups(name: str, where: str = "") -> str:
    """Some figures are also given for everyone, under the same name and with no group."""
    return latest(name, _GROUP, ", ".join(filter(None, ('group!=""', where))))


def _alerting(metric: str) -> str:
    return _of_groups("alert_active", f'kind="fairness", {metric}') + " == 1"


# The first that holds is shown. Alerts pool many windows, so they speak even for a small group.
_STANDINGS = (
    ("ALERT: PAST THE LIMIT", "red", _alerting('metric="impact_ratio"')),
    ("ALERT: GAP CHANGED", "red", _alerting('metric!="impact_ratio"')),
    ("TOO SMALL TO JUDGE", "gray", f"{_of_groups('too_small')} == 1"),
    ("UNDER THE LIMIT", "orange", f"{_of_groups('impact_ratio_high')} < scalar({_LIMIT})"),
    ("BASELINE", "blue", _of_groups("baseline")),
    ("WITHIN THE LIMIT", "green", f"{_of_groups('impact_ratio_low')} >= scalar({_LIMIT})"),
    ("NEAR THE LIMIT", "yellow", _of_groups("impact_ratio")),
)
_CODED = dict(zip(range(len(_STANDINGS), 0, -1), _STANDINGS, strict=True))
_STANDING = " or ".join(f"({expr}) * 0 + {code}" for code, (_, _, expr) in _CODED.items())
_STANDING_LOOK = words({code: (text, colour) for code, (text, colour, _) in _CODED.items()})
_STANDING_HELP = (
    "WITHIN and UNDER: the impact ratio's whole 95% interval is on that side of the limit. NEAR: it holds "
    "the limit. TOO SMALL TO JUDGE: it is too wide to tell parity from the limit, which is no pass; pool "
    "windows with `driftgauge history --window 3mo`."
)


def _columns(metric: str, title: str) -> dict[str, Column]:
    look = {"unit": "percentunit", "decimals": 1} if METRICS[metric].unit == "share" else {"decimals": 2}
    return {
        metric + end: Column(title + suffix, _of_groups(metric + end), look)
        for end, suffix in (("", ""), ("_low", " low"), ("_high", " high"))
    }


def _each_group(metric: str, empty: str = _NO_GAP) -> list[Panel]:
    about = METRICS[metric]
    panel = graph(
        f"{about.title}: $field $group",
        f"{about.help}, with its 95% interval.",
        *with_interval(metric, _CHOSEN),
        unit="percentunit",
        look={"noValue": empty},
        band=True,
        width=8,
        height=7,
    )
    return [row(f"{about.title} by $field"), repeated("group", panel)]


def _impact_ratio() -> Panel:
    ratio, *interval = with_interval("impact_ratio", _CHOSEN)
    return graph(
        "Impact ratio: $field $group",
        f"{METRICS['impact_ratio'].help}, with its 95% interval. While the group is too small to judge, only "
        "the interval is drawn.",
        Query(f"{ratio.expr} unless {latest('too_small', where=_CHOSEN)} == 1", ratio.legend),
        *interval,
        Query(_LIMIT, "limit"),
        reach=1.2,
        band=True,
        width=8,
        height=7,
    )


FAIRNESS = Board(
    "fairness",
    "Fairness",
    "Are groups treated alike, and as they were?",
    [
        stat("$model", STATUS_HELP, STATUS, look=STATUS_LOOK, width=8, filled=True),
        stat(
            "Baselines",
            "The group that each attribute's gaps are measured against.",
            gauge("baseline", _GROUP),
            look=PLAIN | {"noValue": _NO_GROUPS},
            width=12,
            shows="name",
        ),
        stat("Limit", "The least impact ratio allowed: alerts.min_impact_ratio.", Query(_LIMIT), "none"),
        open_alerts_table(height=5, where='kind="fairness"'),
        table(
            "Groups",
            f"The newest judged window, with 95% intervals. {_STANDING_HELP}",
            {
                "field": Column("Attribute"),
                "group": Column("Group"),
                "standing": Column(
                    "Standing", _STANDING, _STANDING_LOOK | FILLED_CELL | {"custom.width": 200}
                ),
                "share": Column("Share", _of_groups("share"), {"unit": "percentunit", "decimals": 1}),
                **_columns("favourable_rate", "Rate"),
                **_columns("parity_gap", "Gap"),
                **_columns("impact_ratio", "Ratio"),
            },
            sort_by="Standing",
            empty=_NO_GROUPS,
            height=8,
        ),
        timeline(
            "Standing over time",
            _STANDING_HELP,
            Query(_STANDING, "{{field}} {{group}}"),
            _STANDING_LOOK | {"noValue": _NO_GROUPS},
            width=16,
        ),
        graph(
            "Share of events by $field",
            "A jump, above all in the group unknown, suggests a change in how the attribute is recorded.",
            gauge("share", "group", _ATTRIBUTE),
            unit="percentunit",
            reach=1,
            width=8,
            height=7,
        ),
        row("Impact ratio by $field"),
        repeated("group", _impact_ratio()),
        *_each_group("favourable_rate", "No decisions"),
        *_each_group("parity_gap"),
        *_each_group("label_rate", "No mature labels"),
        *_each_group("label_rate_gap"),
        *_each_group("tpr_gap"),
        *_each_group("fpr_gap"),
    ],
    one_model=True,
    variables=[Choice("field", "share", many=False), Choice("group", "share", _ATTRIBUTE)],
)
