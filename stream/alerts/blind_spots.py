"""What a model's findings cannot show. Silence there is not a pass."""

from collections.abc import Iterator

import numpy as np

from detectors.arrays import Ints, ratio
from stream.alerts.findings import Findings
from stream.metrics import rates
from stream.metrics.by_group import group_figures
from stream.metrics.keys import Key
from stream.plan.layout import EVENTS
from stream.wording import category, counted, listing, percent

_LISTED = 6
_FEW_ROWS = 100
_FLAWS = (
    (
        rates.labels_are_readable,
        "labels give no figure: they are not spelt as the reference's. See `positive`.",
    ),
    (rates.decisions_are_readable, "some figures have no value, as the reference lacks their decisions."),
    (rates.scores_are_on_scale, "scores lie far outside the reference's, so some figures have no value."),
)


def blind_spots(found: Findings, windows_each: Ints | int = 1) -> Iterator[str]:
    """Yields a sentence for each thing that the newest plan's windows could not have shown.

    `windows_each` says how many windows each of its summaries pools.
    """
    last = found.by_plan[-1]
    plan, verdict = last.alert_set.plan, last.verdicts[-1]
    floors_sd = verdict.on(*(Key("psi", field.name) for field in plan.fields)).floors_sd
    coarse = [
        f"{plan.fields[at].name} ({floors_sd[at]:.2f})"
        for at in np.argsort(-floors_sd)
        if floors_sd[at] > plan.config.alerts.min_effect
    ]
    if coarse:
        yield f"Noise hides shifts under these standard deviations: {listing(coarse, _LISTED)}."
    else:
        yield f"Shifts well under {plan.config.alerts.min_effect:g} standard deviations are not looked for."
    if (rows := int(plan.reference[EVENTS])) < _FEW_ROWS:
        yield f"The reference has only {rows} rows, so the first windows were taken as normal too."
    if verdict.is_provisional:
        yield "Thresholds are provisional: while cycles are being learnt, smaller shifts may go unremarked."
    if not plan.config.fields.id:
        yield "Events have no id, so events that are sent twice cannot be seen."
    small = [
        f"{figure.key.field} {category(figure.key.group)}"
        for attribute in plan.attributes
        for figure in group_figures(plan, attribute, last.summaries[-1:])
        if figure.key.metric == "too_small" and np.all(figure.exists) and figure.value[0]
    ]
    if small:
        yield f"Too small to judge in one window, so pool windows to see them: {listing(small, _LISTED)}."
    if not plan.labelling:
        yield "There are no labels, so performance and concept drift are not watched."
        return
    total = last.summaries.sum(axis=0, keepdims=True)
    coverage = float(np.nan_to_num(ratio(*rates.coverage(plan, total)))[0])
    for is_sound, flaw in _FLAWS:
        if flawed := int(np.sum(~is_sound(plan, last.summaries) * windows_each)):
            yield f"In {counted(flawed, 'window')} {flaw}"
    if coverage < 0.995:
        yield f"Only {percent(coverage)} of the decisions that can get a label have a usable one."
    if coverage and not rates.all_decisions_labelled(plan, total)[0]:
        yield "Some kinds of decision never get a label, so metrics that need theirs have no value."
