"""Every metric, declared once. The collector, rules, dashboards, report and docs all read this."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Kind = Literal["data", "prediction", "quality", "fairness", "performance", "concept"]
KINDS: dict[Kind, str] = {
    "data": "A feature's distribution has moved",
    "prediction": "The model's scores or decisions have moved",
    "quality": "Values are missing, invalid or in new categories",
    "fairness": "A gap between groups has changed, or an impact ratio is past its limit",
    "performance": "The model does worse on its labels",
    "concept": "The same inputs now lead to other outcomes",
}


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    help: str
    unit: Literal["share", "number"] = "number"
    has_interval: bool = False


class Key(NamedTuple):
    """Names one row of a window's results."""

    metric: str
    field: str = ""
    group: str = ""

    @property
    def subject(self) -> str:
        """What the row is about, in a few words."""
        if self.metric == "psi":
            return self.field
        if self.metric not in METRICS:  # a column that only one of two tables has
            return f"{self.metric.replace('_', ' ')} {self.field}"
        where = " ".join(filter(None, (self.field, self.group)))
        return METRICS[self.metric].title.lower() + (f" for {where}" if where else "")


_RATE: dict[str, Any] = {"unit": "share", "has_interval": True}
METRICS = {
    metric.name: metric
    for metric in (
        Metric("psi", "PSI", "Population stability index against the reference"),
        Metric("psi_noise", "PSI noise level", "The PSI that chance alone stays under 95% of the time"),
        Metric(
            "js_distance",
            "Jensen-Shannon distance",
            "Distance from the reference over PSI's bins, from 0 to 1",
        ),
        Metric("ks", "KS", "Largest gap between the reference's and the window's cumulative shares"),
        Metric("p_value", "p-value", "Two-sample test of this window alone: KS or chi-squared"),
        Metric(
            "joint_drift", "Joint drift", "Largest change in the rank correlation of two numeric features"
        ),
        Metric(
            "missing_rate", "Missing", "Share of events with no usable value, invalid ones included", "share"
        ),
        Metric("invalid_rate", "Invalid", "Share of events whose value is not a finite number", "share"),
        Metric("unseen_rate", "Unseen", "Share of events in a category that the reference lacks", "share"),
        Metric("mean", "Mean", "Mean of the usable values"),
        Metric(
            "favourable_rate", "Favourable rate", "Share of decisions that are good for the person", **_RATE
        ),
        Metric("share", "Share", "The group's share of events", **_RATE),
        Metric("baseline", "Baseline", "1 for the group that gaps are measured against"),
        Metric("parity_gap", "Parity gap", "The group's favourable rate minus the baseline's", **_RATE),
        Metric(
            "impact_ratio",
            "Impact ratio",
            "The group's favourable rate over the baseline's or the best",
            "number",
            True,
        ),
        Metric(
            "too_small", "Too small to judge", "1 if the group's events cannot tell parity from the limit"
        ),
        Metric("label_rate", "Label rate", "Share of labels that are 1", **_RATE),
        Metric("label_rate_gap", "Label rate gap", "The group's label rate minus the baseline's", **_RATE),
        Metric("tpr_gap", "True positive rate gap", "The group's recall minus the baseline's", **_RATE),
        Metric(
            "fpr_gap",
            "False positive rate gap",
            "The group's false positive rate minus the baseline's",
            **_RATE,
        ),
        Metric(
            "label_coverage",
            "Label coverage",
            "Of the decisions that can get a label, the share with one",
            "share",
        ),
        Metric("accuracy", "Accuracy", "Share of labelled decisions that were right", **_RATE),
        Metric(
            "precision",
            "Precision",
            "Of the decisions that predict label 1, the share that were right",
            **_RATE,
        ),
        Metric("recall", "Recall", "Of the events with label 1, the share that were predicted", **_RATE),
        Metric("auc", "AUC", "Area under the ROC curve of the score", "number", True),
        Metric(
            "brier", "Brier score", "Mean squared difference between probability and label", "number", True
        ),
        Metric("macro_f1", "Macro F1", "Mean F1 over the classes"),
        Metric("mae", "Mean absolute error", "Mean distance from prediction to label", "number", True),
        Metric("rmse", "RMSE", "Root of the mean squared error"),
        Metric("bias", "Bias", "Mean of prediction minus label", "number", True),
        Metric(
            "estimated_accuracy",
            "Estimated accuracy",
            "Accuracy if the concept holds; needs no labels",
            "share",
        ),
        Metric(
            "accuracy_change_from_inputs",
            "From inputs",
            "Change in accuracy that the mix of scores explains",
            "share",
        ),
        Metric(
            "accuracy_change_from_concept", "From the concept", "The rest of the change in accuracy", "share"
        ),
        Metric(
            "mae_change_from_inputs",
            "From inputs",
            "Change in mean absolute error that the mix of scores explains",
        ),
        Metric(
            "mae_change_from_concept", "From the concept", "The rest of the change in mean absolute error"
        ),
        Metric(
            "concept_shift_directional",
            "Directional concept shift",
            "Mean change in the label for the same score",
        ),
        Metric(
            "concept_shift_absolute",
            "Concept shift",
            "Mean size of that change; a lower bound, and near 0 if none",
        ),
        Metric(
            "concept_shift_uniform",
            "Uniform concept shift",
            "Mean size of that change over a feature's range",
        ),
    )
}
