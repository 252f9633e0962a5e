"""What is needed to reproduce a figure. Only a model's own config is shown: the secrets are outside it."""

import platform
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import PurePath

import yaml

from stream.outputs.page.periods import Json
from stream.plan.layout import EVENTS
from stream.plan.plan import Plan
from stream.wording import counted, when

_PACKAGES = ("driftgauge", "numpy", "scipy", "pyarrow", "duckdb", "plotly")


def provenance(plan: Plan) -> Json:
    """The plan's config as YAML, and facts that identify its reference and the software."""
    config = plan.config.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    reference = counted(int(plan.reference[EVENTS]), "row")
    if file := config.get("reference", {}).get("file"):
        config["reference"]["file"] = PurePath(file).name  # a report travels, and folders name people
    reference += f" of {plan.origin}" * bool(plan.origin and not plan.quiet_ms)
    if plan.reference_span_ms and plan.config.window_size.unit != "rows":
        reference += ", from {} to {}".format(
            *(when(own).removesuffix(" 00:00 UTC") for own in plan.reference_span_ms)
        )
    text = yaml.safe_dump(config, sort_keys=False, allow_unicode=True, default_flow_style=None)
    budget = plan.config.alerts.false_alerts_per_1000_windows
    # Counts are exact on every machine, while sums of floats are not.
    counts = b"".join(plan.counts(plan.reference, name).astype("<i8").tobytes() for name in plan.by_name)
    facts = {
        "Reference": reference,
        "Reference digest": _digest(counts),
        "Config digest": _digest(text.encode()),
        "Window": plan.config.window,
        "False-alert budget": f"{budget:g} per 1,000 windows, over all of the model's metrics",
        "Software": _software(),
    }
    return {"reference": reference, "facts": list(facts.items()), "config": text}


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()[:12]


@cache
def _software() -> str:
    packages = ", ".join(f"{name} {version(name)}" for name in _PACKAGES)
    return f"{packages}, Python {platform.python_version()}"
