"""PromQL for panels. Replicas serve the same figures, so every query takes the greatest over them."""

from typing import NamedTuple

from stream.outputs.series import PREFIX, SERIES

TARGET = 'job=~"$job", instance=~"$instance"'
MODELS = 'model=~"$model"'
EVERYONE = 'field=""'
WATCH = "kind, metric, field, group"


class Query(NamedTuple):
    expr: str
    legend: str = ""


def select(name: str, where: str = "", of_model: bool = True) -> str:
    if name not in SERIES:
        raise KeyError(f"{name} is not in SERIES")
    return f"{PREFIX}{name}{{{', '.join(filter(None, (TARGET, MODELS if of_model else '', where)))}}}"


def latest(name: str, by: str = "model", where: str = "") -> str:
    """
    >>> latest("psi", "field")
    'max by (field) (driftgauge_psi{job=~"$job", instance=~"$instance", model=~"$model"})'
    """
    return f"max by ({by}) ({select(name, where)})"


def per_second(name: str, by: str = "model") -> str:
    return f"max by ({by}) (rate({select(name)}[$__rate_interval]))"


def gauge(name: str, by: str = "model", where: str = "") -> Query:
    """One line for each value of the `by` labels, named after them."""
    return Query(latest(name, by, where), _legend(by))


def of_watches(expr: str) -> Query:
    """Names each line by its metric, field and group. For an absent label, Grafana would print its name."""
    return Query(f'label_join({expr}, "watch", " ", "metric", "field", "group")', "{{watch}}")


def with_interval(name: str, where: str = "", legend: str = "value") -> list[Query]:
    """A metric and the ends of its interval, as a graph with a band takes them."""
    ends = (Query(latest(f"{name}_{end}", where=where), end) for end in ("low", "high"))
    return [Query(latest(name, where=where), legend), *ends]


def rate(name: str, by: str = "model") -> Query:
    return Query(per_second(name, by), _legend(by))


def _legend(by: str) -> str:
    return " ".join("{{" + label.strip() + "}}" for label in by.split(","))
