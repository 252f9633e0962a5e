"""The live page's routes.

Serving shares a process with the consumer. So answers are kept and shared by all viewers, and after
making one the page rests for many times the processor time that it took.
"""

import gzip
import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from threading import Lock
from urllib.parse import parse_qs
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment
from zlib import crc32

from stream.config.model import ModelConfig
from stream.errors import StoreError
from stream.outputs.http import plain
from stream.outputs.page.document import library, live_page, live_policy, to_json
from stream.outputs.page.history import History
from stream.outputs.page.outline import window_of
from stream.outputs.page.periods import Json
from stream.outputs.page.verdicts import of_snapshot
from stream.store.database import Store
from stream.store.views import snapshots

log = logging.getLogger(__name__)
_REST_PER_WORK = 15
_LEAST_REST_MS = 500
_LONGEST_STATUS_REST_MS = 10_000
_JSON = "application/json"


@dataclass(frozen=True)
class Body:
    """An answer, kept compressed, with its content type and its Cache-Control header."""

    kind: str
    zipped: bytes
    caching: str = "no-cache"

    @classmethod
    def of(cls, kind: str, text: str, caching: str = "no-cache") -> Body:
        """Compresses the text, with no date in it, so that the same text has the same tag."""
        return cls(f"{kind}; charset=utf-8", gzip.compress(text.encode(), 1, mtime=0), caching)

    @property
    def tag(self) -> str:
        """A checksum of the content, for the ETag header."""
        return f"{crc32(self.zipped):08x}"


class Paced:
    """Keeps answers by name, makes one at a time, and rests in between."""

    def __init__(self, clock: Callable[[], int], longest_rest_ms: float = float("inf")) -> None:
        self._clock, self._longest_rest_ms, self._lock = clock, longest_rest_ms, Lock()
        self._bodies: dict[str, Body] = {}
        self._resting: dict[str, range] = {}

    def get(self, name: str, make: Callable[[], Json | None]) -> Body:
        """`make` gives None if its last answer still holds."""
        with self._lock:
            if self._clock() not in self._resting.get(name, ()):
                # Wall time would count the waits for a busy consumer, which cost it nothing.
                started_s = time.thread_time()
                if (data := make()) is not None:
                    self._bodies[name] = Body.of(_JSON, to_json(data))
                now_ms, cost_ms = self._clock(), 1000 * (time.thread_time() - started_s)
                # Answers that are in demand together share the time.
                busy = 1 + sum(now_ms in rest for rest in self._resting.values())
                rest_ms = min(max(_REST_PER_WORK * busy * cost_ms, _LEAST_REST_MS), self._longest_rest_ms)
                self._resting[name] = range(now_ms, now_ms + int(rest_ms))
            return self._bodies[name]


def page_routes(
    store: Store, models: Callable[[], Mapping[str, ModelConfig]], clock: Callable[[], int]
) -> dict[str, WSGIApplication]:
    """The page, plotly.js and the page's data, each as a WSGI app by its path."""
    statuses, details = Paced(clock, _LONGEST_STATUS_REST_MS), Paced(clock)
    history_of = cache(partial(History, store))

    def status() -> Json:
        found, now_ms = snapshots(store, models()), clock()
        return {"models": [of_snapshot(name, snapshot, now_ms) for name, snapshot in found.items()]}

    def model(request: WSGIEnvironment) -> Body | None:
        query = parse_qs(request.get("QUERY_STRING", ""))
        if (name := query.get("name", [""])[0]) not in models():
            return None
        history_of(name).offer(filter(None, map(window_of, query.get("period", ()))))
        return details.get(name, history_of(name).read)

    return {
        "/": partial(_answer, lambda _: _shell()),
        "/page/plotly.js": partial(_answer, lambda _: _library()),
        "/page/status.json": partial(_answer, lambda _: statuses.get("", status)),
        "/page/model.json": partial(_answer, model),
    }


@cache
def _library() -> Body:
    return Body.of("text/javascript", library(), "max-age=31536000, immutable")


@cache
def _shell() -> Body:
    return Body.of("text/html", live_page(f"page/plotly.js?v={_library().tag}"))


def _answer(
    find: Callable[[WSGIEnvironment], Body | None], request: WSGIEnvironment, respond: StartResponse
) -> list[bytes]:
    try:
        body = find(request)
    except StoreError as error:
        log.error("%s", error)  # it names the store, which the page must not
        return plain(respond, "503 Service Unavailable")
    if body is None:
        return plain(respond, "404 Not Found")
    tag = f'W/"{body.tag}"'
    headers = [
        ("ETag", tag),
        ("Cache-Control", body.caching),
        ("Vary", "Accept-Encoding"),
        ("Content-Security-Policy", f"{live_policy()}; frame-ancestors 'none'"),
        ("X-Content-Type-Options", "nosniff"),
        ("Referrer-Policy", "no-referrer"),
    ]
    if request.get("HTTP_IF_NONE_MATCH") == tag:
        respond("304 Not Modified", headers)
        return []
    takes_gzip = "gzip" in request.get("HTTP_ACCEPT_ENCODING", "")
    respond("200 OK", [*headers, ("Content-Type", body.kind), *[("Content-Encoding", "gzip")] * takes_gzip])
    return [body.zipped if takes_gzip else gzip.decompress(body.zipped)]
