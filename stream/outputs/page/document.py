"""The page as HTML. Its policy lets only our own scripts run, and lets nothing be fetched from elsewhere."""

import json
from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from hashlib import sha256
from html import escape
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path
from string import Template

from stream.alerts.findings import Findings
from stream.outputs.page.detail import detail_of
from stream.outputs.page.periods import Json
from stream.outputs.page.verdicts import of_findings

_SCRIPTS = "dom view words charts periods verdict changes fields fairness outcomes validation page live"


def report_page(models: Mapping[str, Findings]) -> str:
    """One file that needs nothing else."""
    return saved_page(
        [of_findings(name, own) | {"detail": detail_of(own, len(models))} for name, own in models.items()]
    )


def saved_page(models: list[Json]) -> str:
    """The same, from each model's verdict and detail."""
    script = library()
    return _page(f"<script>{script}</script>", policy(_hash(script), "'none'"), {"models": models})


def live_page(library_url: str) -> str:
    """It has no data, and fetches it."""
    return _page(f'<script src="{library_url}"></script>', live_policy(), None)


def notebook_view(page: str) -> str:
    """A sandboxed frame keeps the page's styles and scripts apart from the notebook's."""
    return (
        '<iframe title="driftgauge report" sandbox="allow-scripts" style="width:100%;height:820px;border:0" '
        f'srcdoc="{escape(page)}"></iframe>'
    )


def live_policy() -> str:
    """The live page's Content-Security-Policy: plotly.js and the data come from its own server."""
    return policy("'self'", "'self'")


def policy(library_source: str, data_source: str) -> str:
    """A Content-Security-Policy that allows our script, and plotly.js and data from those sources."""
    # plotly.js writes inline styles, and draws a heat map as a data: image. Neither can reach a host.
    return (
        f"default-src 'none'; script-src {library_source} {_hash(_script())}; style-src 'unsafe-inline'; "
        f"img-src data:; connect-src {data_source}; base-uri 'none'; form-action 'none'"
    )


def to_json(data: object) -> str:
    """With no `<`, so that no name can end the element that holds it."""
    return json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", r"\u003c")


def library() -> str:
    """plotly.js, found without importing its Python package."""
    path = distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
    return Path(str(path)).read_text(encoding="utf-8")


def _page(library_element: str, content_policy: str, data: Json | None) -> str:
    return Template(_asset("page.html")).substitute(
        policy=content_policy,
        style=_asset("page.css") + _asset("print.css"),
        data=to_json(data),
        library=library_element,
        script=_script(),
    )


@cache
def _script() -> str:
    return "\n".join(['"use strict";', *(_asset(f"{name}.js") for name in _SCRIPTS.split())])


def _asset(name: str) -> str:
    return (files("stream.outputs.page") / "assets" / name).read_text(encoding="utf-8")


def _hash(script: str) -> str:
    return f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'"
