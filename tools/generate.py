"""The repository's generated files. `make generate` writes them, and a test fails when they are stale."""

import json
from pathlib import Path
from typing import Any

from stream.outputs.api import api_schema
from stream.outputs.rules.render import Site, rule_file
from stream.outputs.yaml_text import to_yaml
from stream.sources import lender
from tools.dashboards.render import dashboard_files
from tools.manual import config_page, config_schema, metrics_page, runbooks_page
from tools.rule_tests import promtool_tests

_NOTICE = "Written by `make generate`. Do not edit."
# The demo's story lasts seven minutes, which a longer range would squeeze into a sliver.
_DEMO_RANGE = "15m"


def generated_files() -> dict[str, str]:
    """Each file's text, by its path from the repository's root."""
    in_yaml = {
        "prometheus/rules.yml": rule_file(Site()),
        "prometheus/rules.test.yml": promtool_tests("rules.yml"),
        "compose/driftgauge.yaml": _compose_config(),
    }
    dashboards = dashboard_files(_DEMO_RANGE)
    compact = (f"{json.dumps([name, json.loads(text)])}\n" for name, text in dashboards.items())
    return {
        "stream/outputs/dashboards.jsonl": "".join(compact),  # for `export dashboards`, which has no SDK
        **{path: f"# {_NOTICE}\n{to_yaml(content)}" for path, content in in_yaml.items()},
        **{f"grafana/dashboards/{name}": text for name, text in dashboards.items()},
        "docs/runbooks.md": f"<!-- {_NOTICE} -->\n{runbooks_page()}",
        "docs/config.md": f"<!-- {_NOTICE} -->\n{config_page()}",
        "docs/metrics.md": f"<!-- {_NOTICE} -->\n{metrics_page()}",
        "docs/driftgauge.schema.json": config_schema(),
        "docs/api.schema.json": json.dumps(api_schema(), indent=2) + "\n",
    }


def _compose_config() -> dict[str, Any]:
    return {
        "kafka": {"bootstrap.servers": "kafka:19092"},
        "store": "sqlite:////data/driftgauge.db",
        "listen": "0.0.0.0:19837",
        "models": {"credit": lender.model_config(lender.TOPIC, "15s", "2s", "/data/reference.parquet")},
    }


if __name__ == "__main__":
    for name, text in generated_files().items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")
