"""The names of alerts and of rows of results."""

from typing import Literal, NamedTuple

Kind = Literal["data", "prediction", "quality", "fairness", "performance", "concept", "limit"]
KINDS: dict[Kind, str] = {
    "data": "A feature's distribution has moved",
    "prediction": "The model's scores or decisions have moved",
    "quality": "The feed is broken, or has new categories",
    "fairness": "A gap between groups has changed, or an impact ratio is past its limit",
    "performance": "The model does worse, by its labels or by estimate",
    "concept": "The same inputs now lead to other outcomes",
    "limit": "A figure is past one of the config's limits",
}


class Key(NamedTuple):
    """Names one row of a window's results."""

    metric: str
    field: str = ""
    group: str = ""
    is_limit: bool = False
    """Tells the alert on a limit from the same row's alert on a change."""


JOINT = Key("joint_drift")
SCORING = Key("scoring_drift")
