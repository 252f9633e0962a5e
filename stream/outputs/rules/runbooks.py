"""The rules' runbooks in Markdown."""

from stream.outputs.rules.rule import Rule


def runbook(rule: Rule) -> str:
    """The rule's summary, severity and hold, then its steps as a numbered list."""
    steps = "\n".join(f"{number}. {step}" for number, step in enumerate(rule.steps, 1))
    severity = f"`{rule.severity}`" if rule.severity else "by the change's cause and harm"
    return f"**{rule.summary}.** Severity {severity}; fires after {rule.hold}.\n\n{steps}\n"
