"""An OAuth provider's token endpoint, on loopback. Its tokens are unsigned, as Kafka's test login takes."""

import base64
import json
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

CLIENT, SECRET = "monitor", "oauth-s3cret"


def _encoded(value):
    return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")


@contextmanager
def identity_provider(life_s=3600):
    """Gives its URL, and the list of the tokens that it has handed out."""
    tokens = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = self.rfile.read(int(self.headers["Content-Length"]))
            login = base64.b64decode(self.headers["Authorization"].removeprefix("Basic ")).decode()
            is_known = login == f"{CLIENT}:{SECRET}" and b"grant_type=client_credentials" in form
            self.send_response(200 if is_known else 401)
            self.end_headers()
            if is_known:
                claims = {"sub": CLIENT, "iat": time.time() - 1, "exp": time.time() + life_s}
                tokens.append(f"{_encoded({'alg': 'none'})}.{_encoded(claims)}.")
                self.wfile.write(json.dumps({"access_token": tokens[-1], "expires_in": life_s}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/token", tokens
        finally:
            server.shutdown()
