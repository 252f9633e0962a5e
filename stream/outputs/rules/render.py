"""The rules as Prometheus and its Kubernetes operator read them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from stream.outputs.links import dashboard_path, panel_id
from stream.outputs.rules.changes import CHANGE_RULE
from stream.outputs.rules.drift import DRIFT_RULES
from stream.outputs.rules.health import HEALTH_RULES
from stream.outputs.rules.policy import POLICY_RULES
from stream.outputs.rules.rule import DEFAULT_JOB, MODEL, Rule, with_model_labels

GROUPS = {
    "driftgauge-changes": [CHANGE_RULE],
    "driftgauge-drift": DRIFT_RULES,
    "driftgauge-policy": POLICY_RULES,
    "driftgauge-health": [
        replace(rule, expr=with_model_labels(rule.expr)) if MODEL in rule.expr else rule
        for rule in HEALTH_RULES
    ],
}
RULES = [rule for rules in GROUPS.values() for rule in rules]
_OF_MODEL = "{{ with $labels.model }}?var-model={{ . | urlquery }}{{ end }}"
_ON_THE_PAGE = "#" + "".join(
    f"{{{{ with $labels.{name} }}}}{mark}{name}={{{{ . | urlquery }}}}{{{{ end }}}}"
    for mark, name in (("", "model"), ("&", "change"), ("&", "incident"))
)


@dataclass(frozen=True)
class Site:
    """What differs between one installation and the next."""

    job: str = DEFAULT_JOB
    grafana_url: str = "http://localhost:3000"
    runbook_url: str | None = None
    """Of a copy of docs/runbooks.md. Without one, alerts link to the runbooks dashboard."""

    page_url: str = "http://localhost:19837"

    def dashboard(self, name: str) -> str:
        """The full URL of the dashboard of that name."""
        return self.grafana_url.rstrip("/") + dashboard_path(name)

    def runbook(self, rule: Rule) -> str:
        """The URL of the rule's runbook."""
        if self.runbook_url:
            return f"{self.runbook_url}#{rule.name.lower()}"
        return f"{self.dashboard('runbooks')}?viewPanel={panel_id(rule.name)}"


def rule_file(site: Site) -> dict[str, Any]:
    """The content of a file for Prometheus's `rule_files`."""
    alerts = {name: [_alert(rule, site) for rule in rules] for name, rules in GROUPS.items()}
    return {"groups": [{"name": name, "rules": rules} for name, rules in alerts.items()]}


def prometheus_rule(site: Site, labels: Mapping[str, str]) -> dict[str, Any]:
    """The labels are the resource's, for the operator's ruleSelector."""
    return {
        "apiVersion": "monitoring.coreos.com/v1",
        "kind": "PrometheusRule",
        "metadata": {"name": "driftgauge", "labels": dict(labels)},
        "spec": rule_file(site),
    }


def _alert(rule: Rule, site: Site) -> dict[str, Any]:
    return {
        "alert": rule.name,
        "expr": rule.expr.replace('"$job"', json.dumps(site.job)),
        "for": rule.hold,
        "labels": ({"severity": rule.severity} if rule.severity else {}) | dict(rule.labels),
        "annotations": {
            "summary": rule.summary,
            "description": rule.description,
            "runbook_url": site.runbook(rule),
            "dashboard_url": site.dashboard(rule.dashboard) + _OF_MODEL + rule.view,
            "page_url": f"{site.page_url.rstrip('/')}/{_ON_THE_PAGE}",
        },
    }
