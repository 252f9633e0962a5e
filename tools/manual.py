"""The reference pages of the docs, made from the config's models and from the catalogue."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from stream.alerts.diagnosis import DIAGNOSES
from stream.alerts.status import STATUSES
from stream.config.root import Config
from stream.events.batch import REFUSALS, SKIPS
from stream.metrics.catalogue import METRICS
from stream.metrics.keys import KINDS
from stream.outputs.rules.render import RULES
from stream.outputs.rules.runbooks import runbook
from stream.outputs.series import PREFIX, SERIES

_CONFIG_INTRO = """# Config reference

Commands read `driftgauge.yaml`, or the file named with `-c`. Relative paths are relative to it, and `${VAR}`
reads the environment. An unknown key is an error. A duration is a whole number and a unit: `ms`, `s`, `m`,
`h`, `d` or `w`. A field may be just its key (`score: p_default`), and a feature just its type.

An edit touches only what it names, and only an edit of `reference` replaces the reference:
see [editing the config](alerts.md#editing-the-config).
Editors can use [driftgauge.schema.json](driftgauge.schema.json).
"""
_METRICS_INTRO = """# Metric reference

## The results table

`replay`, `history` and the Python report give one row for each window and metric:

`model, segment, start, end, events, metric, field, group, count, value, low, high, alert`

`count` is the events behind the value. `low` and `high` are its 95% interval. `alert` is the kind of the
alert that was open on that row after that window. What cannot be measured has no value; an empty window, and
a group with no event in a window, have no rows.

Each metric is also the gauge `driftgauge_<metric>{model,field,group}` for the newest judged window (for
those from labels, the newest mature one), with `_low` and `_high` beside it where it has an interval.
A figure of fewer than five events is not exported, unless it only counts events, as `missing_rate` does.

## Accuracy

Figures come from counts in bins, not from the rows. `ks` is within 0.05 of the exact statistic, and `auc`
within 0.01, or it has no value. Rates, means and errors are exact. The bins can only make `ks` smaller,
so its `p_value` errs on the large side.
"""


def runbooks_page() -> str:
    intro = "# Runbooks\n\nWhat to do about each alert. The rules are described in [stack.md](stack.md).\n"
    return "\n".join([intro, *(f"## {rule.name}\n\n{runbook(rule)}" for rule in RULES)])


def config_schema() -> str:
    return json.dumps(Config.model_json_schema(), indent=1) + "\n"


def config_page() -> str:
    schema = Config.model_json_schema()
    return (
        f"{_CONFIG_INTRO}\n{_table(('Key', 'Default', 'Meaning'), list(_keys(schema, schema['$defs'], '')))}"
    )


def metrics_page() -> str:
    own = {
        name: each.help
        for name, each in SERIES.items()
        if name.rsplit("_", 1)[0] not in METRICS or name.endswith("_total")
    }
    sections: dict[str, Mapping[Any, str]] = {
        "Other series": {PREFIX + name: meaning for name, meaning in own.items() if name not in METRICS},
        "Kinds of alert": KINDS,
        "States": STATUSES,
        "Diagnoses": {state: next_step for state, (_, next_step) in DIAGNOSES.items()},
        "Reasons for refusing a record": REFUSALS,
        "Reasons for skipping a record": SKIPS,
    }
    metrics = [(f"`{each.name}`", "yes" * each.has_interval, each.help) for each in METRICS.values()]
    parts = [_METRICS_INTRO, _table(("Metric", "Interval", "Meaning"), metrics)]
    for title, meanings in sections.items():
        parts += [
            f"## {title}\n",
            _table(("Name", "Meaning"), [(f"`{name}`", str(each)) for name, each in meanings.items()]),
        ]
    return "\n".join(parts)


def _keys(section: dict[str, Any], definitions: dict[str, Any], prefix: str) -> Iterator[tuple[str, ...]]:
    for name, entry in section["properties"].items():
        form = entry.get("anyOf", [entry])[0]
        each = form.get("additionalProperties")
        inner = form.get("$ref") or (isinstance(each, dict) and each.get("$ref"))
        default = "" if inner or entry.get("default") in (None, {}, []) else f"`{entry['default']}`"
        choices = f" One of {', '.join(f'`{choice}`' for choice in form['enum'])}." if "enum" in form else ""
        yield (
            f"`{prefix}{name}`",
            "required" if name in section.get("required", ()) else default,
            entry["description"] + choices,
        )
        if inner:
            nested = f"{prefix}{name}{'.NAME' if each else ''}."
            yield from _keys(
                definitions[inner.rsplit("/", 1)[1]], definitions, nested.removeprefix("models.NAME.")
            )


def _table(header: tuple[str, ...], rows: list[Any]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))
