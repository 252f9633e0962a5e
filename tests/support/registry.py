"""A stand-in for a Schema Registry: the reading half of its documented REST API, on loopback."""

import base64
import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from stream.events.framing import SCHEMA_HEADER


class StandInRegistry:
    def __init__(self, login=None, tls=None):
        self.login, self.requests, self.status = login, [], None
        self.has_guids = self.serializes = True
        self._paths = {}
        registry = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                status, body = registry._answer(self.path, self.headers.get("Authorization"))
                self.send_response(status)
                self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def register(self, schema, kind="AVRO", references=None):
        """The new id. `schema` is a FileDescriptorProto or JSON; `references` gives ids by name."""
        number = len(self._paths) // 3 + 1
        text = (
            base64.b64encode(schema.SerializeToString()).decode()
            if kind == "PROTOBUF"
            else json.dumps(schema)
        )
        entry = {"schema": text} | ({} if kind == "AVRO" else {"schemaType": kind})
        if references:
            entry["references"] = [
                {"name": name, "subject": f"shared/{each}", "version": 1} for name, each in references.items()
            ]
        for path in (
            ("schemas", "ids", str(number)),
            ("schemas", "guids", str(guid_of(number))),
            ("subjects", f"shared/{number}", "versions", "1"),
        ):
            self._paths[path] = entry
        return number

    def _answer(self, target, authorization):
        self.requests.append(target)
        url = urlsplit(target)
        path = tuple(map(unquote, url.path.split("/")[1:]))
        if self.status:
            return self.status, {"error_code": 50001, "message": "Error in the backend data store"}
        if self.login and authorization != f"Basic {base64.b64encode(self.login.encode()).decode()}":
            return 401, {"error_code": 401, "message": "Unauthorized"}
        if path == ("schemas", "types"):
            return 200, ["JSON", "PROTOBUF", "AVRO"]
        if path[0] not in ("schemas", "subjects") or (path[1] == "guids" and not self.has_guids):
            return 404, {"error_code": 404, "message": "HTTP 404 Not Found"}
        if path not in self._paths:
            return 404, {"error_code": 40403 if path[0] == "schemas" else 40401, "message": "Not found"}
        entry, is_serialized = self._paths[path], parse_qs(url.query).get("format") == ["serialized"]
        if entry.get("schemaType") != "PROTOBUF":
            return (501, {"error_code": 501, "message": "Not implemented"}) if is_serialized else (200, entry)
        return 200, entry if is_serialized and self.serializes else entry | {"schema": "message Text {}"}


def guid_of(number):
    return uuid.uuid5(uuid.NAMESPACE_OID, str(number))


def prefixed(number, body, indexes=b""):
    return b"\0" + number.to_bytes(4) + indexes + body


def guid_header(number, indexes=b""):
    return {SCHEMA_HEADER: b"\1" + guid_of(number).bytes + indexes}
