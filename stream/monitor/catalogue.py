"""Every metric, declared once. The collector, rules, dashboards, report and docs all read this."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Kind = Literal["data", "prediction", "quality"]
KINDS: dict[Kind, str] = {
    "data": "A feature's distribution has moved",
    "prediction": "The model's scores or decisions have moved",
    "quality": "Values are missing, invalid or in new categories",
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
        where = " ".join(filter(None, (self.field, self.group)))
        return METRICS[self.metric].title.lower() + (f" for {where}" if where else "")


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
            "favourable_rate",
            "Favourable rate",
            "Share of decisions that are good for the person",
            "share",
            has_interval=True,
        ),
    )
}
