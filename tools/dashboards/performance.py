"""One model against its labels. Each task fills only its own panels."""

from stream.alerts.diagnosis import DIAGNOSES
from stream.metrics.catalogue import METRICS
from stream.metrics.families.classes import CLASS
from tools.dashboards.board import Board
from tools.dashboards.looks import PLAIN, unit_of, words
from tools.dashboards.panels import Panel, graph, row, stat, timeline
from tools.dashboards.queries import EVERYONE, Query, gauge, latest, per_second, with_interval
from tools.dashboards.shared import (
    DIAGNOSIS,
    DIAGNOSIS_HELP,
    DIAGNOSIS_LOOK,
    diagnosis_stat,
    open_alerts_table,
)

_UNMEASURED = {"noValue": "Not measured for this model"}
_NO_LABELS = {"noValue": "No labels"}
_NEXT_STEPS = words({code: (step, "text") for code, (_, step) in enumerate(DIAGNOSES.values())})


def _metric(metric: str, width: int = 8) -> Panel:
    about = METRICS[metric]
    return graph(
        about.title,
        f"{about.help}, with its 95% interval." if about.has_interval else f"{about.help}.",
        *(with_interval(metric, EVERYONE) if about.has_interval else [Query(latest(metric), about.title)]),
        unit=unit_of(metric),
        look=_UNMEASURED,
        band=about.has_interval,
        width=width,
        height=7,
    )


def _by_class(metric: str) -> Panel:
    about, query = METRICS[metric], gauge(metric, "group", f'field="{CLASS}"')
    return graph(
        f"{about.title} by class", f"{about.help}.", query, unit=unit_of(metric), look=_UNMEASURED, height=7
    )


def _split(metric: str) -> Panel:
    inputs, concept = (METRICS[f"{metric}_change_from_{cause}"] for cause in ("inputs", "concept"))
    return graph(
        f"Why {METRICS[metric].title.lower()} changed",
        f"The two add up to the change from the reference. {inputs.title}: {inputs.help.lower()}.",
        *(Query(latest(part.name), part.title) for part in (inputs, concept)),
        unit=unit_of(inputs.name),
        look=_UNMEASURED,
        height=7,
    )


PERFORMANCE = Board(
    "performance",
    "Performance",
    "Is the model still right, and if not, did its inputs or the concept move?",
    [
        diagnosis_stat(width=6),
        stat(
            "Next step",
            "What the diagnosis calls for, if anything has moved. Open alerts of other kinds still stand.",
            DIAGNOSIS,
            look=PLAIN | _NEXT_STEPS | {"noValue": "?"},
            width=10,
        ),
        stat(
            "Labels",
            "OVERDUE: decisions are past their wait and labels have stopped coming.",
            gauge("labels_overdue"),
            look=PLAIN | words({0: ("NOT OVERDUE", "green"), 1: ("OVERDUE", "orange")}) | _NO_LABELS,
        ),
        stat(
            "Newest mature window ended",
            "Figures from labels are those of the newest window whose labels have all come or are past "
            "their wait.",
            Query(f"{latest('mature_window_end_timestamp_seconds')} * 1000"),
            unit="dateTimeFromNow",
            look=PLAIN | {"noValue": "None yet"},
        ),
        open_alerts_table(height=5, where='kind=~"performance|concept"'),
        timeline("Diagnosis over time", DIAGNOSIS_HELP, DIAGNOSIS, DIAGNOSIS_LOOK, height=4),
        row("Outcomes for the same inputs"),
        _metric("concept_shift_absolute"),
        _metric("concept_shift_directional"),
        graph(
            "Concept shift by feature",
            "The mean size of the change in the label over each numeric feature's range.",
            gauge("concept_shift_uniform", "field"),
            look=_UNMEASURED,
            width=8,
            height=7,
        ),
        row("Binary and multiclass models"),
        graph(
            "Accuracy, real and estimated",
            "The estimate needs no labels and assumes that the concept holds. It is of the newest judged "
            "window, so it runs ahead of the real figure by as long as labels take.",
            *with_interval("accuracy", legend="real"),
            Query(latest("estimated_accuracy"), "estimated"),
            unit="percentunit",
            look=_UNMEASURED,
            band=True,
            height=7,
        ),
        _split("accuracy"),
        *map(_metric, ("precision", "recall", "label_rate", "auc", "brier", "macro_f1")),
        *map(_metric, ("gini", "separation", "calibration_error")),
        _by_class("recall"),
        _by_class("label_rate"),
        *map(_metric, ("estimated_precision", "estimated_recall", "estimated_auc")),
        row("Regression models"),
        _metric("mae", width=12),
        _split("mae"),
        _metric("rmse", width=12),
        _metric("bias", width=12),
        _metric("estimated_mae", width=12),
        _metric("estimated_rmse", width=12),
        row("The labels themselves"),
        _metric("label_coverage"),
        graph(
            "Labels read and expired",
            "Of those from a label topic. A label expires if its decision is unknown or past its wait.",
            Query(per_second("labels_total"), "read"),
            Query(per_second("expired_labels_total"), "expired"),
            unit="cps",
            look=_NO_LABELS,
            reach=1,
            width=8,
            height=7,
        ),
        graph(
            "Unmatched labels",
            "Labels that wait for their decision. If they only grow, the two topics' ids may differ.",
            gauge("unmatched_labels"),
            unit="short",
            look=_NO_LABELS,
            reach=10,
            width=8,
            height=7,
        ),
    ],
    one_model=True,
)
