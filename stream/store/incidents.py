"""Incidents as SQL rows."""

import json
from dataclasses import asdict, fields
from typing import Any

from sqlalchemy import Row

from stream.alerts.incidents import Blame, Incident
from stream.metrics.keys import Key

_AS_JSON = ("figures", "first_figures", "blame")


def to_row(incident: Incident) -> dict[str, Any]:
    """Without its id."""
    row = asdict(incident)
    row["metric"], row["field"], row["group_name"], _ = row.pop("key")
    del row["id"]
    return row | {name: json.dumps(row[name]) for name in _AS_JSON}


def from_row(row: Row[Any]) -> Incident:
    """The reverse of `to_row`."""
    plain = {own.name: getattr(row, own.name) for own in fields(Incident) if own.name != "key"}
    plain |= {name: json.loads(plain[name] or "null") for name in _AS_JSON}
    plain["blame"] = Blame(**plain["blame"] or {})
    return Incident(Key(row.metric, row.field, row.group_name, row.kind == "limit"), **plain)
