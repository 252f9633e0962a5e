"""The rules' cases as a file for `promtool test rules`."""

from typing import Any

from stream.outputs.rules.render import RULES
from stream.outputs.rules.rule import DEFAULT_JOB, Rule
from tools.rule_cases import CASES, Case


def promtool_tests(rule_file: str) -> dict[str, Any]:
    tests = [
        _test(rule, case, fires)
        for rule in RULES
        for cases, fires in zip(CASES[rule.name], (True, False), strict=True)
        for case in cases
    ]
    return {"rule_files": [rule_file], "evaluation_interval": "1m", "tests": tests}


def _test(rule: Rule, case: Case, fires: bool) -> dict[str, Any]:
    return {
        "name": f"{rule.name} {'fires' if fires else 'is quiet'}: {case.name}",
        "interval": "1m",
        "input_series": [
            {"series": _scraped(series, instance), "values": values}
            for series, values in case.series.items()
            for instance in ("a", "b")
        ],
        "promql_expr_test": [
            {
                "expr": f'count(ALERTS{{alertname="{rule.name}", alertstate="firing"}}) or vector(0)',
                "eval_time": case.at,
                "exp_samples": [{"labels": "{}", "value": int(fires)}],
            }
        ],
    }


def _scraped(series: str, instance: str) -> str:
    name, _, labels = series.removesuffix("}").partition("{")
    pairs = filter(None, (f'job="{DEFAULT_JOB}"', f'instance="{instance}"', labels))
    return f"{name}{{{', '.join(pairs)}}}"
