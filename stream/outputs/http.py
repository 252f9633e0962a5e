"""The read-only HTTP server."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from threading import Lock, Thread
from typing import Any, cast
from wsgiref.simple_server import WSGIRequestHandler, make_server
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from prometheus_client import CollectorRegistry, ProcessCollector, make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer
from prometheus_client.registry import Collector

from stream.errors import DriftgaugeError

_REST_PER_WORK = 10
_LONGEST_REST_S = 5
_MOST_SHARED = 8


class _Server(ThreadingWSGIServer):
    request_queue_size = 128  # with the default of 5, a crowd of scrapers would shut the probes out


class _QuietHandler(WSGIRequestHandler):
    timeout = 30  # a client that says nothing does not keep its thread

    def log_message(self, format: str, *args: object) -> None:
        """A line for every scrape would bury the ones that matter."""


def metrics_app(collector: Collector) -> WSGIApplication:
    """Serves the collector's series and the process's own, from a registry of their own."""
    registry = CollectorRegistry()
    registry.register(collector)
    ProcessCollector(registry=registry)
    return Shared(make_wsgi_app(registry))


class Shared:
    """Answers one request at a time, and gives a costly answer to all who ask the same soon after.

    So a crowd of scrapers takes only a small part of the process from the consumer and the probes.
    """

    def __init__(self, app: WSGIApplication) -> None:
        self._app, self._lock, self._fresh_until_s = app, Lock(), 0.0
        self._answers: dict[tuple[str, ...], tuple[Any, list[bytes]]] = {}

    def __call__(self, request: WSGIEnvironment, respond: StartResponse) -> list[bytes]:
        asked = tuple(
            request.get(name, "") for name in ("QUERY_STRING", "HTTP_ACCEPT", "HTTP_ACCEPT_ENCODING")
        )
        with self._lock:
            if time.monotonic() > self._fresh_until_s or len(self._answers) > _MOST_SHARED:
                self._answers.clear()
            if asked not in self._answers:
                started_s, heads = time.thread_time(), []
                body = list(self._app(request, cast(StartResponse, lambda *head: heads.append(head))))
                if not self._answers:
                    rest_s = min(_REST_PER_WORK * (time.thread_time() - started_s), _LONGEST_REST_S)
                    self._fresh_until_s = time.monotonic() + rest_s
                self._answers[asked] = heads[-1], body
            (status, headers), body = self._answers[asked]
        respond(status, list(headers))
        return body


def probe_app(passes: Callable[[], bool]) -> WSGIApplication:
    """Answers 200 while the check passes, and otherwise 503."""
    return lambda _, respond: plain(respond, "200 OK" if passes() else "503 Service Unavailable")


@contextmanager
def serving(listen: str, routes: Mapping[str, WSGIApplication]) -> Iterator[str]:
    """Serves the routes on other threads, and gives the server's URL."""

    def app(request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        if request["PATH_INFO"] not in routes:
            return plain(respond, "404 Not Found")
        if request["REQUEST_METHOD"] not in ("GET", "HEAD"):
            return plain(respond, "405 Method Not Allowed")
        return routes[request["PATH_INFO"]](request, respond)

    host, port = listen.rsplit(":", 1)
    try:
        server = make_server(host, int(port), app, _Server, _QuietHandler)
    except OSError as error:
        raise DriftgaugeError(
            f"cannot listen on {listen}: {error.strerror}. Set another `listen` address."
        ) from None
    with server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{host}:{server.server_port}"
        finally:
            server.shutdown()


def plain(respond: StartResponse, status: str) -> list[bytes]:
    """Answers with the status line as the whole body."""
    respond(status, [("Content-Type", "text/plain; charset=utf-8")])
    return [f"{status}\n".encode()]
