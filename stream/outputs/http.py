"""The read-only HTTP server."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from threading import Thread
from wsgiref.simple_server import WSGIRequestHandler, make_server
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from prometheus_client import CollectorRegistry, ProcessCollector, make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer
from prometheus_client.registry import Collector

from stream.errors import DriftgaugeError


class _QuietHandler(WSGIRequestHandler):
    timeout = 30  # a client that says nothing does not keep its thread

    def log_message(self, format: str, *args: object) -> None:
        """A line for every scrape would bury the ones that matter."""


def metrics_app(collector: Collector) -> WSGIApplication:
    """Serves the collector's series and the process's own, from a registry of their own."""
    registry = CollectorRegistry()
    registry.register(collector)
    ProcessCollector(registry=registry)
    return make_wsgi_app(registry)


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
        server = make_server(host, int(port), app, ThreadingWSGIServer, _QuietHandler)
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
