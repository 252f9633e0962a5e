"""The read-only JSON API, and its schema."""

import json
import logging
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import partial
from typing import Any
from urllib.parse import parse_qsl
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.json_schema import models_json_schema

from stream.alerts.diagnosis import State, diagnosis_now
from stream.alerts.records import ChangeRecord, IncidentRecord, Record, named
from stream.alerts.status import Snapshot, Status, Unplanned
from stream.config.model import ModelConfig
from stream.config.parts import Severity
from stream.errors import StoreError
from stream.moments import moment
from stream.outputs.http import Shared
from stream.store.database import Store
from stream.store.views import snapshots

log = logging.getLogger(__name__)


class Query(BaseModel):
    """The parameters of the three lists."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)
    model: str | None = None
    """Only this model and its segments."""
    active: bool = False
    """Only the changes or incidents that are open."""
    before: int | None = None
    """Only those with a lower id: give `next` here for the next page."""
    limit: int = Field(100, ge=1, le=1000)


class ModelRecord(Record):
    """Where a model stands now."""

    status: Status
    failure: str | None
    diagnosis: State | None = None
    """Null while the model is not being judged."""
    judged_to: datetime | None = None
    events: int
    severity: Severity | None = None
    """That of its worst open change."""
    open_changes: list[int] = []


class Models(BaseModel):
    """The answer of /api/v1/models."""

    models: list[ModelRecord]


class Changes(BaseModel):
    """The answer of /api/v1/changes, the highest id first."""

    changes: list[ChangeRecord]
    next: int | None


class Incidents(BaseModel):
    """The answer of /api/v1/incidents, the highest id first."""

    incidents: list[IncidentRecord]
    next: int | None


def api_schema() -> dict[str, Any]:
    """A JSON Schema whose definitions are the three answers, their records, and the query."""
    _, schema = models_json_schema([(own, "serialization") for own in (Models, Changes, Incidents, Query)])
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "driftgauge API v1", **schema}


def api_routes(
    store: Store, models: Callable[[], Mapping[str, ModelConfig]], clock: Callable[[], int]
) -> dict[str, WSGIApplication]:
    """Each as a WSGI app by its path."""

    def chosen(query: Query) -> dict[str, ModelConfig]:
        found = {
            name: own for name, own in models().items() if query.model in (None, name, named(name)["model"])
        }
        if not found:
            raise _UnknownModelError
        return found

    def of_models(query: Query) -> str:
        found = snapshots(store, chosen(query))
        return Models(models=[_model(name, own, clock()) for name, own in found.items()]).model_dump_json()

    def of_changes(query: Query) -> str:
        records: list[ChangeRecord] = []
        for name in chosen(query):
            with store.read(name) as transaction:
                records += map(partial(ChangeRecord.of, name), transaction.all_changes())
        page, following = _page(records, query)
        return Changes(changes=page, next=following).model_dump_json()

    def of_incidents(query: Query) -> str:
        records: list[IncidentRecord] = []
        for name in chosen(query):
            with store.read(name) as transaction:
                records += map(partial(IncidentRecord.of, name), transaction.shown_incidents(query.active))
        page, following = _page(records, query)
        return Incidents(incidents=page, next=following).model_dump_json()

    answers = {
        "models": of_models,
        "changes": of_changes,
        "incidents": of_incidents,
        "schema": lambda _: json.dumps(api_schema()),
    }
    return {f"/api/v1/{name}": Shared(partial(_answer, find)) for name, find in answers.items()}


class _UnknownModelError(Exception):
    pass


def _model(name: str, snapshot: Snapshot | Unplanned, now_ms: int) -> ModelRecord:
    status, failure = snapshot.status(now_ms), snapshot.standing.failure or None
    record = ModelRecord(**named(name), status=status, failure=failure, events=snapshot.tally.events)
    if isinstance(snapshot, Snapshot) and snapshot.newest:
        record.judged_to = moment(snapshot.judged_to_ms)
        record.open_changes = [own.id for own in snapshot.changes]
        record.severity = next((change.severity for change in snapshot.changes), None)
        record.diagnosis = None if status in ("stale", "failed") else diagnosis_now(snapshot).state
    return record


def _page[Listed: (ChangeRecord, IncidentRecord)](
    records: list[Listed], query: Query
) -> tuple[list[Listed], int | None]:
    listed = [
        own
        for own in records
        if not (query.active and own.cleared) and (query.before is None or own.id < query.before)
    ]
    listed.sort(key=lambda own: -own.id)
    return listed[: query.limit], listed[query.limit - 1].id if len(listed) > query.limit else None


def _answer(find: Callable[[Query], str], request: WSGIEnvironment, respond: StartResponse) -> list[bytes]:
    try:
        status, body = "200 OK", find(Query.model_validate(dict(parse_qsl(request.get("QUERY_STRING", "")))))
    except ValidationError as error:
        first = error.errors()[0]
        status, body = "400 Bad Request", json.dumps({"error": f"{first['loc'][0]}: {first['msg']}"})
    except _UnknownModelError:
        status, body = "404 Not Found", json.dumps({"error": "model: there is no such model"})
    except StoreError as error:
        log.error("%s", error)  # it names the store, which the answer must not
        status, body = "503 Service Unavailable", json.dumps({"error": "the store cannot be read"})
    respond(status, [("Content-Type", "application/json"), ("X-Content-Type-Options", "nosniff")])
    return [body.encode()]
