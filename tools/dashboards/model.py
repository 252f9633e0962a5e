"""One model, in the order that a person on call asks: is it all right, what moved, does it matter."""

from stream.metrics.catalogue import METRICS
from stream.outputs.series import SERIES
from tools.dashboards.board import Board, Choice
from tools.dashboards.looks import ANY_IS_BAD, PLAIN, PSI_BANDS, bands, words
from tools.dashboards.panels import Column, Panel, bars, graph, repeated, row, stat, table, timeline
from tools.dashboards.queries import EVERYONE, WATCH, Query, gauge, latest, of_watches, select, with_interval
from tools.dashboards.shared import (
    OPEN_ALERTS,
    STATUS,
    STATUS_HELP,
    STATUS_LOOK,
    WINDOW_END_MS,
    diagnosis_stat,
    open_alerts_table,
    open_changes_table,
)

_FEATURES, _OUTPUTS = 'field!~"score|decision"', 'field=~"score|decision"'
_PSI = PSI_BANDS | {"decimals": 3}
_PSI_HELP = (
    "By custom, under 0.1 is stable and over 0.25 is a large shift. Alerts come from Page-Hinkley, which "
    "allows for the number of events, not from these bands."
)
_IMPACT_HELP = METRICS["score_impact"].help
_DISTANCES = ("psi", "psi_noise", "js_distance", "ks", "p_value")
_HAD_ALERT = f"max by ({WATCH}) (max_over_time({select('alert_active')}[$__range] @ end())) == 1"


def _by_field(metric: str) -> Panel:
    about = METRICS[metric]
    return graph(
        about.title, f"{about.help}.", gauge(metric, "field"), unit="percentunit", reach=0.05, width=8
    )


MODEL = Board(
    "model",
    "One model",
    "What moved, since when, and what is to be done?",
    [
        stat("$model", STATUS_HELP, STATUS, look=STATUS_LOOK, filled=True),
        diagnosis_stat(),
        stat("Alerts", "Alerts that are open now.", Query(OPEN_ALERTS), look=ANY_IS_BAD | {"noValue": "?"}),
        stat(
            "Highest PSI",
            f"The field that has moved most in the newest judged window. {_PSI_HELP}",
            Query(f"topk(1, {latest('psi', 'field')})", "{{field}}"),
            unit="none",
            look=_PSI | {"noValue": "?"},
            shows="value_and_name",
        ),
        stat(
            "Newest window ended",
            "The figures below are those of the newest judged window.",
            Query(WINDOW_END_MS),
            unit="dateTimeFromNow",
        ),
        stat("Its events", "Events in the newest judged window.", gauge("window_events")),
        open_changes_table(height=5),
        open_alerts_table(height=6),
        row("What moved, and since when"),
        graph("Score impact by feature", f"{_IMPACT_HELP}.", gauge("score_impact", "field"), width=16),
        bars(
            "Features by their impact",
            f"{_IMPACT_HELP}, up or down, in the newest judged window.",
            Query(f"abs({latest('score_impact', 'field')})", "{{field}}"),
            {"decimals": 3},
        ),
        graph(
            "PSI by feature",
            f"Each feature against the reference, as each window is judged. {_PSI_HELP}",
            gauge("psi", "field", _FEATURES),
            look=_PSI,
            reach=0.3,
            width=16,
        ),
        bars("PSI in the newest window", _PSI_HELP, gauge("psi", "field"), _PSI | {"max": 0.5}),
        graph(
            "Page-Hinkley against its threshold",
            "The evidence of a lasting change, over the level that raises an alert. A line leaves zero about "
            "when its change began, and alerts at 1. Drawn up to 2.",
            of_watches(f"clamp_max({latest('page_hinkley_ratio', 'metric, field, group')}, 2)"),
            look=bands("transparent", (1, "red")) | {"decimals": 2},
            reach=1.2,
            width=16,
        ),
        timeline(
            "Alert history",
            "Everything that alerted in this time range. Alerts that begin together usually share a cause.",
            of_watches(f"{latest('alert_active', WATCH)} and {_HAD_ALERT}"),
            words({0: ("quiet", "green"), 1: ("alert", "red")}) | {"noValue": "No alert in this range"},
            width=8,
            height=9,
        ),
        row("Change or chance"),
        graph(
            "PSI over its noise level",
            "Chance alone stays under 1 in 95% of windows. A small window has a high noise level, so its PSI "
            "can be large and mean nothing.",
            Query(f"{latest('psi', 'field')} / ({latest('psi_noise', 'field')} > 0)", "{{field}}"),
            look=bands("transparent", (1, "yellow")) | {"decimals": 1},
            reach=2,
        ),
        table(
            "Fields in the newest window",
            " ".join(f"{METRICS[name].title}: {METRICS[name].help}." for name in _DISTANCES),
            {"field": Column("Field")}
            | {
                name: Column(METRICS[name].title, latest(name, "field"), {"decimals": 3})
                for name in _DISTANCES
            },
            sort_by="PSI",
            empty="No window has been judged",
            width=12,
            height=9,
        ),
        graph(
            "The floor",
            f"{SERIES['floor_sd'].help}. A larger reference lowers it.",
            of_watches(latest("floor_sd", "metric, field, group")),
            look={"decimals": 2},
            reach=0.2,
            width=16,
        ),
        stat(
            "Thresholds",
            "PROVISIONAL while daily and weekly cycles are still being learnt: an alert may then be a cycle.",
            gauge("thresholds_provisional"),
            look=PLAIN | words({0: ("SETTLED", "green"), 1: ("PROVISIONAL", "orange")}) | {"noValue": "?"},
            width=8,
            height=9,
        ),
        graph(
            METRICS["joint_drift"].title,
            f"{METRICS['joint_drift'].help}. Its alert names the pairs.",
            gauge("joint_drift"),
            look={"decimals": 2, "noValue": "Needs two numeric features"},
            reach=0.3,
            width=12,
            height=6,
        ),
        graph(
            METRICS["scoring_drift"].title,
            f"{METRICS['scoring_drift'].help}. If no feature has moved, look for a new model version.",
            gauge("scoring_drift"),
            look={"decimals": 2, "noValue": "Needs features and an output"},
            reach=0.3,
            width=12,
            height=6,
        ),
        row("Score and decisions"),
        graph(
            "Favourable rate",
            f"{METRICS['favourable_rate'].help}, with its 95% interval.",
            *with_interval("favourable_rate", EVERYONE, "rate"),
            unit="percentunit",
            band=True,
            width=8,
        ),
        graph(
            "Mean score", "The mean score of each window.", gauge("mean", "field", 'field="score"'), width=8
        ),
        graph(
            "PSI of score and decision",
            f"Whether the model's outputs have moved. {_PSI_HELP}",
            gauge("psi", "field", _OUTPUTS),
            look=_PSI,
            reach=0.3,
            width=8,
        ),
        row("The window still filling"),
        graph(
            "PSI so far",
            "An early look, which raises no alert. It is high by chance while the window has few events.",
            gauge("open_window_psi", "field"),
            look=_PSI,
            reach=0.3,
            width=16,
            height=7,
        ),
        stat(
            "Events so far",
            "Events in the window that is still filling.",
            gauge("open_window_events"),
            look=PLAIN | {"noValue": "No window is open"},
            width=8,
            height=7,
        ),
        row("Data quality"),
        _by_field("missing_rate"),
        _by_field("invalid_rate"),
        _by_field("unseen_rate"),
        _by_field("out_of_range_rate"),
        _by_field("repeated_value_rate"),
        _by_field("new_value_rate"),
        graph(
            "Volume",
            "Events in each judged window. A fall to under about three tenths alerts.",
            gauge("volume"),
            unit="short",
            width=8,
        ),
        graph(
            "Duplicates and skipped events",
            f"{METRICS['duplicate_rate'].help}; it needs fields.id. {METRICS['skipped_rate'].help}.",
            Query(
                " or ".join(
                    f'label_replace({latest(name)}, "what", "{METRICS[name].title}", "", "")'
                    for name in ("duplicate_rate", "skipped_rate")
                ),
                "{{what}}",
            ),
            unit="percentunit",
            reach=0.05,
            width=16,
        ),
        row("Which way each field moved"),
        repeated(
            "field",
            graph(
                "Mean of $field",
                f"{METRICS['mean'].help}, in the field's own unit.",
                gauge("mean", "field", 'field=~"$field"'),
                unit="short",
                width=6,
                height=6,
            ),
        ),
    ],
    one_model=True,
    variables=[Choice("field", "mean")],
)
