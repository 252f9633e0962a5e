"""A draft as the text of a config. Names and values from the data stay text, in comments too."""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence

import yaml

from stream.config.values import MEAN_MONTH_MS, WindowSize
from stream.onboarding.inference.draft import Draft
from stream.onboarding.inference.features import likely_cut, likely_favourable, possible_groups
from stream.onboarding.inference.layouts import Layout
from stream.onboarding.inference.profile import Profile
from stream.onboarding.inference.timing import ENOUGH_EVENTS, length_ms

_YAML_WORDS = {"null", "true", "false", "yes", "no", "on", "off", "y", "n"}
_COMMENT_COLUMN = 44


def scalar(text: str) -> str:
    r"""The text as a YAML scalar, quoted unless it is a plain name.

    >>> print(scalar("age"), scalar("no"), scalar("a: b\n"))
    age "no" "a: b\n"
    """
    if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_.-]*", text) and text.lower() not in _YAML_WORDS:
        return text
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=2**30).strip()


def model_lines(name: str, draft: Draft, topics: Sequence[str], reference_file: str | None) -> Iterator[str]:
    """The `models` section of a config, with its comments aligned."""
    yield "models:"
    yield f"  {scalar(name)}:"
    for line in _model(draft, topics, reference_file):
        code, _, comment = f"    {line}".partition("\t")
        yield f"{code:<{_COMMENT_COLUMN}}  # {comment}" if comment else code.rstrip()


def _model(draft: Draft, topics: Sequence[str], reference_file: str | None) -> Iterator[str]:
    pace = draft.timing
    for note in draft.notes:
        yield from (f"# {line}" for line in textwrap.wrap(scalar(note)[1:-1].replace('\\"', '"'), 100))
    if topics:
        yield f"topic: {_list(topics) if len(topics) > 1 else scalar(topics[0])}"
    else:
        yield "# topic: decisions\tneeded by `driftgauge run`"
    yield from _layout(draft.layout)
    if draft.envelope.where:
        yield f"where: {_mapping(draft.envelope.where)}\tother messages are skipped"
    yield f"task: {draft.roles.task}\tbinary, multiclass or regression"
    few = "; so few show only large shifts" if pace.events < ENOUGH_EVENTS else ""
    if WindowSize.parse(pace.window).unit == "rows":
        yield f"window: {pace.window}\tin file order{few}; `run` needs a time, such as 1h"
    else:
        yield f"window: {pace.window}\tabout {pace.events:,} events each{few}"
    if draft.grace:
        yield f"grace: {draft.grace}\thow long a window waits for events that come out of order"
    yield "# What counts as normal. Best is data from when the model was sound: {file: training.parquet}."
    source = f"file: {scalar(reference_file)}" if reference_file else f"first: {pace.first}"
    yield f"reference: {{{source}}}"
    if draft.roles.fields:
        yield "fields:"
        yield from (f"  {line}" for line in _fields(draft))
    if draft.polarity and (labelled := draft.polarity.labelled_decisions):
        yield f"labels: {{where: {{decision: {_list(labelled)}}}}}\tno other decision has a label"
    elif "label" not in draft.roles.fields:
        yield "# labels: {topic: outcomes, wait: 30d, fields: {label: label}}\tif they come later, by id"
    yield from _features(draft)
    yield from _groups(draft)
    budget = min(1, 1000 * length_ms(pace.window) / MEAN_MONTH_MS)
    yield "alerts:"
    yield f"  false_alerts_per_1000_windows: {budget:.1g}\tfor the whole model; `check` gives it by the month"


def _layout(layout: Layout) -> Iterator[str]:
    if layout.format != "json":
        yield f"format: {layout.format}"
    if layout.rows:
        yield f"rows: {scalar(layout.rows)}\teach message has a list of rows"
    if layout.payload:
        yield f"payload: {layout.payload}"
    if layout.inputs:
        yield "# The inputs come with no names. To give them yours, change these here and under features."
        yield f"columns: {_list(layout.inputs)}"


def _fields(draft: Draft) -> Iterator[str]:
    polarity = draft.polarity
    for role in ("id", "timestamp", "score", "decision", "label"):
        if not (column := draft.roles.fields.get(role)):
            continue
        more = ""
        if polarity and role == "score" and polarity.is_inverted:
            more = "higher: negative}\thigher scores go with label 0"
        elif polarity and role == "decision" and polarity.decisions:
            more = f"positive: {_list(polarity.decisions)}}}\ta guess: these predict label 1"
        elif polarity and role == "label" and polarity.labels:
            more = f"positive: {_list(polarity.labels)}}}\ta guess: this is label 1"
        yield f"{role}: {{from: {scalar(column.path)}, {more}" if more else f"{role}: {scalar(column.path)}"
    if draft.roles.scores:
        yield "scores:"
        yield from (f"  {scalar(name)}: {scalar(column.path)}" for name, column in draft.roles.scores.items())


def _features(draft: Draft) -> Iterator[str]:
    if draft.features.watched:
        yield "features:"
    for name, column in draft.features.watched.items():
        scale = draft.envelope.scales.get(column.path)
        kind = "numeric" if scale is not None else column.kind
        parts = [f"from: {scalar(column.path)}"] * (name != column.path)
        parts += [f"decimal_scale: {scale}"] * (scale is not None)
        value = f"{{{', '.join([f'type: {kind}', *parts])}}}" if parts else kind
        is_code = kind == "categorical" and column.is_number and len(column.counts) > 2
        yield f"  {scalar(name)}: {value}" + "\tnumbers that look like codes" * is_code
    if draft.features.left_out:
        yield "# Left out:"
        yield from (f"#   {scalar(path)}: {why}" for path, why in draft.features.left_out.items())


def _groups(draft: Draft) -> Iterator[str]:
    decision, groups = draft.roles.fields.get("decision"), possible_groups(draft.features.watched)
    if not decision or not groups or draft.roles.task == "regression":
        return
    yield "# To watch fairness, check these guesses and uncomment them."
    yield f"# favourable: {scalar(likely_favourable(decision))}\tthe decision that is good for the person"
    yield "# groups:"
    yield from (f"#   {scalar(name)}: {_group(column)}" for name, column in groups.items())


def _group(column: Profile) -> str:
    if column.kind == "numeric":
        return f"{{cuts: [{likely_cut(column)}]}}"
    return "{}\teach group is set against the best treated"


def _mapping(pairs: Mapping[str, str]) -> str:
    return f"{{{', '.join(f'{scalar(key)}: {scalar(value)}' for key, value in pairs.items())}}}"


def _list(values: Sequence[str]) -> str:
    return f"[{', '.join(map(scalar, values))}]"
