"""What a person does about each kind of alert."""

from typing import NamedTuple

from stream.metrics.keys import Kind


class Response(NamedTuple):
    """The rule that tells a person of one kind of alert, and the steps of its runbook."""

    rule: str
    first_step: str
    """One short line of plain text: it also stands beside the alert on the dashboards."""
    next_steps: tuple[str, ...]
    dashboard: str = "model"


_ACCEPT = "`driftgauge accept ID --note TEXT`"
_SET_REFERENCE = "`driftgauge reference set`"
_TELL_OWNERS = "Tell the model's owner and whoever answers for fair treatment."

RESPONSES: dict[Kind, Response] = {
    "data": Response(
        "DriftgaugeDataDrift",
        "Ask the feature's owner what changed upstream at that time.",
        (
            "Run `driftgauge incidents --active` to see what else moved. Features that moved together "
            "usually share a source: look for a release, a new unit or a failed join there.",
            "For `joint_drift`, each feature may look as before while a pair no longer goes together. Look "
            "for a join on the wrong key.",
            "See whether the score and the decisions moved too. If they did not, this can wait for "
            "working hours.",
            "If thresholds were provisional, compare with the same hour and weekday before: it may be a "
            "cycle that is not yet learnt.",
            "If the data is wrong, mend its source; the alert then clears by itself.",
            "If the population has really changed, have the model's owner check the model on it. Then "
            f"{_ACCEPT} watches that field from its new level; for many fields, use {_SET_REFERENCE}.",
        ),
    ),
    "prediction": Response(
        "DriftgaugePredictionDrift",
        "Look for a feature that moved at the same time, or else a release of the model.",
        (
            "Read the favourable rate on the model's dashboard: it says how many people now get another "
            "decision.",
            "If a feature moved too, it is the likely cause: follow DriftgaugeDataDrift.",
            "If none did, look for a new model version, a new cut-off, or an input that is not monitored.",
            f"Roll back a change that was not meant. After a new cut-off, run {_ACCEPT}; after a new "
            f"model, {_SET_REFERENCE}.",
        ),
    ),
    "quality": Response(
        "DriftgaugeDataQuality",
        "Ask the feed's owner what changed at that time, and do not retrain on these events.",
        (
            "For `volume`, look for a producer that is down or a partition that gets nothing; a holiday can "
            "do it too. For `duplicate_rate`, look for a retry or a job that ran twice. For `skipped_rate`, "
            "look for a new spelling of a value in the model's `where`.",
            "For `out_of_range_rate`, look for a new unit or a code such as -999. For `repeated_value_rate` "
            "and `new_value_rate`, look for a stale cache, or a default that stands in for a failed lookup.",
            "For a group's `share` or for `label_coverage`, look for a filter or a join that now drops rows.",
            "Read the data quality row of the model's dashboard. Missing but not invalid points to a "
            "renamed key or a failed join; invalid, to a new type or number format; unseen, to a new "
            "category or spelling.",
            "Find what the model does with such values. If the score or the decisions moved at the same "
            "time, people are affected: follow DriftgaugePredictionDrift.",
            "If the field was only renamed, correct its `from` in the config. If the data is wrong, mend "
            "the producer; the alert then clears by itself.",
            f"If the new level is intended, run {_ACCEPT}. A new category gets a bin of its own only from "
            f"a reference that holds it: {_SET_REFERENCE}.",
        ),
    ),
    "fairness": Response(
        "DriftgaugeFairnessGapChanged",
        _TELL_OWNERS,
        (
            "Read both groups' rates on the fairness dashboard. A gap is the group's rate minus the "
            "baseline's, and one that narrows alerts too.",
            "Run `driftgauge incidents --active`, and look for a feature that moved or went missing at the "
            "same time. A fault that hits one group can be slight in the whole.",
            "Check that the attribute is recorded as before: see each group's share, `unknown` included.",
            "`parity_gap` is about decisions, `label_rate_gap` about outcomes, and `tpr_gap` and `fpr_gap` "
            "about the model's errors. If only outcomes moved, check how they are collected for that group.",
            "Mend the cause, and have the decisions since the change began looked at again. If those who "
            f"answer for it agree to the new gap, record why with {_ACCEPT}.",
        ),
        "fairness",
    ),
    "performance": Response(
        "DriftgaugePerformanceChanged",
        "Read the diagnosis: it says whether the inputs or the concept moved.",
        (
            "The alert is about decisions whose labels are mature, so the cause may be as old as "
            "`labels.wait`. The label rate and the bias alert both ways; the rest only when they worsen.",
            "Read the label coverage on the performance dashboard. If it changed at the same time, the "
            "labelled decisions may no longer stand for all: mend the labels first.",
            "Read the split of the change. If it comes from the inputs, the model is meeting harder cases: "
            "check upstream, then reweight or retrain on the new mix.",
            "If it comes from the concept, follow DriftgaugeConceptDrift.",
            f"After releasing a new model, run {_SET_REFERENCE} with its scores and labels.",
        ),
        "performance",
    ),
    "concept": Response(
        "DriftgaugeConceptDrift",
        "Old labels now mislead: plan to retrain on labels from since the change.",
        (
            "First rule out a change in how labels are defined or collected. Read the coverage and the "
            "expired labels on the performance dashboard, and check that `labels.wait` still covers the "
            "slowest outcomes.",
            "Read the directional shift for which way outcomes moved, and the shift by feature for where.",
            "Read the change from the concept for what it costs. If that cannot wait for a new model, have "
            "the owner move the cut-off or send the affected cases to review.",
            "Retrain on decisions made since the change began, which `driftgauge incidents` gives. "
            "Reweighting older data does not help.",
            f"After releasing the new model, run {_SET_REFERENCE} with its scores and labels.",
        ),
        "performance",
    ),
    "limit": Response(
        "DriftgaugeLimitBreached",
        "Tell whoever set the limit, and follow their policy.",
        (
            "A limit holds for each window by itself, and is outside the false-alert budget. Read the "
            "window's number of events: a small one can pass a limit by chance.",
            "Run `driftgauge incidents --active` to see whether a change explains it.",
            "It cannot be accepted. It clears with the first window that is within the limit. If the policy "
            "has changed, edit the model's `limits`.",
        ),
    ),
}
# Of kind fairness too, but no new baseline can answer it.
PAST_LIMIT = Response(
    "DriftgaugeImpactRatioPastLimit",
    _TELL_OWNERS,
    (
        "Read the group's ratio and its interval on the fairness dashboard. Evidence pools across windows, "
        "so a group that is too small to judge in one can still alert: `driftgauge history --window all` "
        "gives the pooled figure.",
        "If the gap changed too, follow DriftgaugeFairnessGapChanged. If not, the model may have been past "
        "the limit in its reference, and no rollback will mend it.",
        "Check that `favourable` names the decision that is good for the person, and `baseline` the right "
        "group.",
        "A ratio under the limit calls for a review; it does not prove unfair treatment. Compare the gaps in "
        "label rate and in errors.",
        "It cannot be accepted, and a new reference raises it anew. It clears when the ratio recovers. If "
        "policy sets another limit, change `alerts.min_impact_ratio`.",
    ),
    "fairness",
)
