"""A client of the Schema Registry's REST API. It only reads, and no error quotes a secret.

Only the registry's own word makes a schema unknown. Any other failure is a `RegistryError`, which pauses
reading: a wrong URL or an expired password must not refuse a topic's events. A refusal counts as that word
only while the same login can read another schema of the same topic.
"""

import base64
import json
import re
import ssl
import time
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.parse import quote, unquote, urlencode, urlsplit
from urllib.request import Request, urlopen
from uuid import UUID

from stream.config.root import SchemaRegistry
from stream.errors import ConfigError, RegistryError
from stream.events.registered import Schema
from stream.sources.tokens import Renewed, TokenError, client_credentials

_TIMEOUT_S = 10
UNKNOWN_FOR_S = 5
"""Brief, as a registry's replica may hear of a schema a moment after its first message."""
_LARGEST_ID = 2**31 - 1
_NOT_FOUND = (40401, 40402, 40403)  # subject, version, schema
_DENIED = 40301  # Confluent's code, which unlike Redpanda's bare 403 never stands for "no such id"
_BASE64 = re.compile(r"[A-Za-z0-9+/=\s]*")
_BUILT_IN = ("confluent/", "google/protobuf/", "google/type/")
_ACCEPT = "application/vnd.schemaregistry.v1+json, application/json"


class _NoSuchPathError(RegistryError):
    pass


class _ForbiddenError(RegistryError):
    pass


class _Question(NamedTuple):
    schema_id: int | UUID
    kind: str
    subject: str
    """Each context numbers its own schemas, and the registry picks the context by this. May be empty."""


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
        self._login = user and f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"
        self._login, self._headers = (
            f"Bearer {settings.token}" if settings.token else self._login,
            settings.headers,
        )
        self._token = settings.oauth and Renewed(partial(client_credentials, settings.oauth))
        try:
            self._tls = _tls_context(settings.ca_file) if url.scheme == "https" else None
        except OSError as error:
            raise ConfigError(
                f"schema_registry.ca_file: {settings.ca_file}: {error.strerror}. "
                "Name a file of PEM certificates."
            ) from None
        self._clock_s, self._forgot_at_s = clock_s, clock_s()
        self._known: dict[_Question, Schema] = {}
        self._unknown: set[_Question] = set()
        self._last_read: dict[str, str] = {}  # by subject, the path of a schema that this login could read

    def schema(self, schema_id: int | UUID, kind: str = "AVRO", topic: str | None = None) -> Schema | None:
        """The schema, complete only if it is of that kind; None if the registry does not know the id."""
        if self._clock_s() - self._forgot_at_s >= UNKNOWN_FOR_S:
            self._unknown, self._forgot_at_s = set(), self._clock_s()
        question = _Question(schema_id, kind, f"{topic}-value" if topic else "")
        if question not in self._known and question not in self._unknown:
            try:
                found = self._fetch(*question)
            except KeyError, TypeError, AttributeError:
                raise self._not_a_registry("an answer that holds no schema") from None
            if found:
                self._known[question] = found
            else:
                self._unknown.add(question)
        return self._known.get(question)

    def _fetch(self, schema_id: int | UUID, kind: str, subject: str) -> Schema | None:
        if (found := self._find(schema_id, subject)) is None:
            return None
        if (its_kind := found.get("schemaType", "AVRO")) != kind:
            return Schema(its_kind, found["schema"])  # a stray, so nothing more about it may pause reading
        self._last_read[subject] = self._path_of(schema_id, subject)
        references: dict[str, str] = {}
        self._add_references(found, kind, references)
        return Schema(kind, self._text(found, kind, schema_id, subject), references)

    def _find(self, schema_id: int | UUID, subject: str) -> Any:
        if isinstance(schema_id, int) and schema_id > _LARGEST_ID:
            return None
        try:
            return self._get(self._path_of(schema_id, subject))
        except _NoSuchPathError:
            if isinstance(schema_id, int):
                raise
            self._get("/schemas/types")  # if this answers, the registry is older than GUIDs
        except _ForbiddenError:
            # Redpanda forbids an id that does not exist, so as not to reveal which do.
            its_own = self._last_read.get(subject, _version_path(subject, "latest"))
            if not subject or not self._get(its_own):
                raise
        return None

    def _text(self, found: Any, kind: str, schema_id: int | UUID, subject: str) -> str:
        """Protobuf is asked for again by id, the one path on which every registry heeds the format."""
        if kind == "PROTOBUF" and not _BASE64.fullmatch(found["schema"]):
            found = self._get(self._path_of(schema_id, subject, format="serialized"))
            if not _BASE64.fullmatch(found["schema"]):
                raise self._error(
                    "gives Protobuf schemas only as text. Use one that supports format=serialized."
                )
        return str(found["schema"])

    def _add_references(self, schema: Any, kind: str, texts: dict[str, str]) -> None:
        for reference in schema.get("references") or ():
            if reference["name"] in texts or reference["name"].startswith(_BUILT_IN):
                continue
            subject = reference["subject"]
            if not _context_of(subject):  # then it lies in that of the schema that refers to it
                subject = _context_of(schema.get("subject") or "") + subject
            # Old messages may rest on a version that has since been soft-deleted.
            if found := self._get(f"{_version_path(subject, reference['version'])}?deleted=true"):
                found.setdefault("subject", subject)
                texts[reference["name"]] = self._text(found, kind, found.get("id"), found["subject"])
                self._add_references(found, kind, texts)

    def _path_of(self, schema_id: int | UUID, subject: str, **query: str) -> str:
        # A GUID needs no context. Where the URL names one, a subject would hide its other subjects' ids.
        if subject and isinstance(schema_id, int) and "/contexts/" not in self._url:
            query["subject"] = subject
        path = f"/schemas/{'guids' if isinstance(schema_id, UUID) else 'ids'}/{schema_id}"
        return f"{path}?{urlencode(query)}" if query else path

    def _get(self, path: str) -> Any:
        """None if the registry says that it has no such thing."""
        request = Request(self._url + path, headers={"Accept": _ACCEPT})
        try:
            login = f"Bearer {self._token().text}" if self._token else self._login
        except TokenError as error:
            raise RegistryError(f"The Schema Registry's login {error}") from None
        for name, value in {**self._headers, **({"Authorization": login} if login else {})}.items():
            request.add_unredirected_header(name, value)  # not to be passed on to where a redirect points
        try:
            with urlopen(request, timeout=_TIMEOUT_S, context=self._tls) as reply:
                body = reply.read()
        except HTTPError as error:
            with error:
                code = _error_code(error)
            if error.code == HTTPStatus.NOT_FOUND and code in _NOT_FOUND:
                return None
            raise self._refusal(error.code, code) from None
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

    def _refusal(self, status: int, code: object) -> RegistryError:
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            keys = (
                "oauth"
                if self._token
                else "token"
                if self._login.startswith("Bearer")
                else "username and password"
            )
            if self._token and status == HTTPStatus.UNAUTHORIZED:
                self._token.forget()
            refused = self._error(
                f"refused the login (HTTP {status}). Check schema_registry.{keys}, "
                "and that the login may read schemas."
            )
            may_be_unknown = status == HTTPStatus.FORBIDDEN and code != _DENIED
            return _ForbiddenError(*refused.args) if may_be_unknown else refused
        if status == HTTPStatus.NOT_FOUND:
            return _NoSuchPathError(*self._not_a_registry("HTTP 404").args)
        return self._error(f"failed (HTTP {status}). Check its health.")

    def _not_a_registry(self, what: str) -> RegistryError:
        return self._error(f"gave {what}. Check that schema_registry.url is the registry's own.")

    def _error(self, text: str) -> RegistryError:
        return RegistryError(f"The Schema Registry at {self._url} {text}")


def _tls_context(ca_file: Path | None) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=ca_file)
    # This flag refuses an authority with no key usage, as `openssl req -x509` makes them.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def _version_path(subject: str, version: int | str) -> str:
    return f"/subjects/{quote(subject, safe='')}/versions/{version}"


def _context_of(subject: str) -> str:
    """The prefix that names a subject's context, if it has one.

    >>> _context_of(":.eu:loans-value"), _context_of("loans-value")
    (':.eu:', '')
    """
    return subject[: subject.find(":", 1) + 1] if subject.startswith(":.") else ""


def _error_code(error: HTTPError) -> object:
    try:
        return json.load(error)["error_code"]
    except OSError, HTTPException, ValueError, KeyError, TypeError:
        return None
