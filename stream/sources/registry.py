"""A client of the Schema Registry's REST API. It only reads, and no error quotes a secret.

Only the registry's own word makes a schema unknown. Any other failure is a `RegistryError`, which pauses
reading: a wrong URL or an expired password must not refuse a topic's events.
"""

import base64
import json
import ssl
import time
from collections.abc import Callable
from http import HTTPStatus
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote, unquote, urlsplit
from urllib.request import Request, urlopen
from uuid import UUID

from stream.config.root import SchemaRegistry
from stream.errors import ConfigError, RegistryError
from stream.events.registered import Schema

_TIMEOUT_S = 10
UNKNOWN_FOR_S = 5
"""Brief, as a registry's replica may hear of a schema a moment after its first message."""
_LARGEST_ID = 2**31 - 1
_NOT_FOUND = (40401, 40402, 40403)  # subject, version, schema
_BUILT_IN = ("confluent/", "google/protobuf/", "google/type/")
_ACCEPT = "application/vnd.schemaregistry.v1+json, application/json"


class _NoSuchPathError(RegistryError):
    pass


class Registry:
    """Fetches schemas by id. It keeps those that it finds, and briefly remembers those that it does not."""

    def __init__(self, settings: SchemaRegistry, clock_s: Callable[[], float] = time.monotonic) -> None:
        try:
            url = urlsplit(settings.url)
            _ = url.port  # a password with a bare "/" in it would pass for a port, and be printed
            if "@" in f"{url.path}{url.query}{url.fragment}":
                raise ValueError
        except ValueError:
            raise ConfigError(
                "schema_registry.url: this is not a URL. Write it as in https://host:8081, "
                "and give any login as username and password."
            ) from None
        self._url = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.rstrip('/')}"
        user = settings.username or unquote(url.username or "")
        password = settings.password or unquote(url.password or "")
        self._login = user and base64.b64encode(f"{user}:{password}".encode()).decode()
        try:
            self._tls = ssl.create_default_context(cafile=settings.ca_file) if url.scheme == "https" else None
        except OSError as error:
            raise ConfigError(
                f"schema_registry.ca_file: {settings.ca_file}: {error.strerror}. "
                "Name a file of PEM certificates."
            ) from None
        self._clock_s, self._forgot_at_s = clock_s, clock_s()
        self._known: dict[int | UUID, Schema] = {}
        self._unknown: set[int | UUID] = set()

    def schema(self, schema_id: int | UUID) -> Schema | None:
        """The schema with all that it refers to; None if the registry does not know the id."""
        if self._clock_s() - self._forgot_at_s >= UNKNOWN_FOR_S:
            self._unknown, self._forgot_at_s = set(), self._clock_s()
        if schema_id not in self._known and schema_id not in self._unknown:
            try:
                found = self._fetch(schema_id)
            except (KeyError, TypeError, AttributeError):
                raise self._not_a_registry("an answer that holds no schema") from None
            if found:
                self._known[schema_id] = found
            else:
                self._unknown.add(schema_id)
        return self._known.get(schema_id)

    def _fetch(self, schema_id: int | UUID) -> Schema | None:
        if isinstance(schema_id, int) and schema_id > _LARGEST_ID:
            return None
        path = f"/schemas/{'guids' if isinstance(schema_id, UUID) else 'ids'}/{schema_id}"
        try:
            found = self._get(path)
        except _NoSuchPathError:
            if isinstance(schema_id, int):
                raise
            self._get("/schemas/types")  # if this answers, the registry is older than GUIDs
            return None
        kind = found and found.get("schemaType", "AVRO")
        if kind == "PROTOBUF":  # asked apart, as some registries refuse this format for the other kinds
            found = self._get(f"{path}?format=serialized")
        if found is None:
            return None
        if kind == "PROTOBUF" and "{" in found["schema"]:
            raise self._error("gives Protobuf schemas only as text. Use one that supports format=serialized.")
        references: dict[str, str] = {}
        self._add_references(found, "&format=serialized" if kind == "PROTOBUF" else "", references)
        return Schema(kind, found["schema"], references)

    def _add_references(self, schema: Any, query: str, texts: dict[str, str]) -> None:
        for reference in schema.get("references") or ():
            if reference["name"] in texts or reference["name"].startswith(_BUILT_IN):
                continue
            # Old messages may rest on a version that has since been soft-deleted.
            subject = quote(reference["subject"], safe="")
            if found := self._get(f"/subjects/{subject}/versions/{reference['version']}?deleted=true{query}"):
                texts[reference["name"]] = found["schema"]
                self._add_references(found, query, texts)

    def _get(self, path: str) -> Any:
        """None if the registry says that it has no such thing."""
        request = Request(self._url + path, headers={"Accept": _ACCEPT})
        if self._login:  # not to be passed on to where a redirect points
            request.add_unredirected_header("Authorization", f"Basic {self._login}")
        try:
            with urlopen(request, timeout=_TIMEOUT_S, context=self._tls) as reply:
                body = reply.read()
        except HTTPError as error:
            with error:
                if error.code == HTTPStatus.NOT_FOUND and _error_code(error) in _NOT_FOUND:
                    return None
            raise self._refusal(error.code) from None
        except (OSError, HTTPException, ValueError) as error:
            cause = getattr(error, "reason", error)
            if isinstance(cause, ssl.SSLCertVerificationError):
                raise self._error(
                    f"has a certificate that is not trusted ({cause.verify_message}). "
                    "Check schema_registry.ca_file."
                ) from None
            cause = " ".join(str(cause).split())
            raise self._error(f"did not answer ({cause}). Check that it is running, and its url.") from None
        try:
            return json.loads(body)
        except ValueError:
            raise self._not_a_registry("an answer that is not JSON") from None

    def _refusal(self, status: int) -> RegistryError:
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return self._error(
                f"refused the login (HTTP {status}). Check schema_registry.username and password, "
                "and that they may read schemas."
            )
        if status == HTTPStatus.NOT_FOUND:
            return _NoSuchPathError(*self._not_a_registry("HTTP 404").args)
        return self._error(f"failed (HTTP {status}). Check its health.")

    def _not_a_registry(self, what: str) -> RegistryError:
        return self._error(f"gave {what}. Check that schema_registry.url is the registry's own.")

    def _error(self, text: str) -> RegistryError:
        return RegistryError(f"The Schema Registry at {self._url} {text}")


def _error_code(error: HTTPError) -> object:
    try:
        return json.load(error)["error_code"]
    except (OSError, HTTPException, ValueError, KeyError, TypeError):
        return None
