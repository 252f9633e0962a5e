import json
import re
import sys
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from stream.errors import ConfigError, writing

app = typer.Typer(help="Write the Prometheus rules or the Grafana dashboards.", no_args_is_help=True)


@app.command()
def rules(
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="A file, in place of printing.")
    ] = None,
    job: Annotated[str, typer.Option(metavar="NAME", help="The job that scrapes driftgauge.")] = "driftgauge",
    grafana_url: Annotated[
        str, typer.Option(metavar="URL", help="Where alerts link to.")
    ] = "http://localhost:3000",
    runbook_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Your copy of runbooks.md, in place of the runbooks in Grafana."),
    ] = None,
    page_url: Annotated[
        str, typer.Option(metavar="URL", help="Where people reach driftgauge's own page.")
    ] = "http://localhost:19837",
    kubernetes: Annotated[bool, typer.Option("--kubernetes", help="Write a PrometheusRule.")] = False,
    label: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="A label of the PrometheusRule; implies --kubernetes."),
    ] = None,
) -> None:
    """Write the alert rules for Prometheus."""
    from stream.outputs.rules.render import Site, prometheus_rule, rule_file
    from stream.outputs.yaml_text import to_yaml

    urls = {"--grafana-url": grafana_url, "--runbook-url": runbook_url, "--page-url": page_url}
    for option, url in urls.items():
        if url is not None and not re.fullmatch(r"https?://[^\s{}]+", url):
            raise ConfigError(f'{option}: "{url}" is not a URL. Begin it with http:// or https://.')
    site, labels = Site(job, grafana_url, runbook_url, page_url), dict(map(_pair, label or ()))
    text = to_yaml(prometheus_rule(site, labels) if kubernetes or labels else rule_file(site))
    if output:
        _write(output, text)
    else:
        print(text, end="")


@app.command()
def dashboards(
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FOLDER", help="Where to write the JSON files.")
    ] = Path("dashboards"),
    time_range: Annotated[
        str, typer.Option("--range", metavar="LENGTH", help="How far back they look when opened.")
    ] = "2d",
) -> None:
    """Write the dashboards for Grafana."""
    if not re.fullmatch(r"[1-9]\d*[mhdw]", time_range):
        raise ConfigError(f'--range: "{time_range}" is not a length. Write it as in 30m, 6h, 2d or 4w.')
    for line in (files("stream.outputs") / "dashboards.jsonl").read_text(encoding="utf-8").splitlines():
        name, dashboard = json.loads(line)
        dashboard["time"]["from"] = f"now-{time_range}"
        _write(output / name, json.dumps(dashboard, indent=2) + "\n")


def _pair(label: str) -> tuple[str, str]:
    key, equals, value = label.partition("=")
    if not key or not equals:
        raise ConfigError(f'--label: "{label}" is not KEY=VALUE. Write it as in release=prometheus.')
    return key, value


def _write(path: Path, text: str) -> None:
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    print(f"Wrote {path}.", file=sys.stderr)
