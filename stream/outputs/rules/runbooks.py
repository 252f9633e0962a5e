"""The rules' runbooks in Markdown, for the docs and for Grafana."""

from stream.outputs.rules.render import RULES
from stream.outputs.rules.rule import Rule


def runbook(rule: Rule) -> str:
    steps = "\n".join(f"{number}. {step}" for number, step in enumerate(rule.steps, 1))
    return f"**{rule.summary}.** Severity `{rule.severity}`; fires after {rule.hold}.\n\n{steps}\n"


def runbooks_page() -> str:
    intro = "# Runbooks\n\nWhat to do about each alert. The rules are described in [stack.md](stack.md).\n"
    return "\n".join([intro, *(f"## {rule.name}\n\n{runbook(rule)}" for rule in RULES)])
