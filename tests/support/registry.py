"""A stand-in for a Schema Registry: the reading half of its documented REST API, on loopback."""

import base64
import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from stream.events.framing import SCHEMA_HEADER


class StandInRegistry:
    def __init__(self, login=None, tls=None):
        self.login, self.requests, self.status = login, [], None
        self.has_guids = self.serializes = self.serializes_subjects = True
        self.tokens = None  # if it is a list, only its last is taken
        self.forbidden = set()  # subjects
        self.unknown_id = 404, 40403  # the status and code for an id that is absent or forbidden
        self._entries = []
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

    def register(self, schema, kind="AVRO", references=None, subject=None, context=""):
        """The new id. `schema` is a FileDescriptorProto or JSON; `references` gives ids by name."""
        number = sum(entry["context"] == context for entry in self._entries) + 1
        text = (
            base64.b64encode(schema.SerializeToString()).decode()
            if kind == "PROTOBUF"
            else json.dumps(schema)
        )
        entry = {"id": number, "context": context, "subject": context + (subject or f"shared/{number}")}
        entry |= {"schema": text} | ({} if kind == "AVRO" else {"schemaType": kind})
        if references:
            entry["references"] = [
                {"name": name, "subject": f"shared/{each}", "version": 1} for name, each in references.items()
            ]
        self._entries.append(entry)
        return number

    def _answer(self, target, authorization):
        self.requests.append(target)
        url = urlsplit(target)
        path, query = tuple(map(unquote, url.path.split("/")[1:])), dict(parse_qsl(url.query))
        if path[0] == "contexts":
            path, query["subject"] = path[2:], f":{path[1]}:{query.get('subject', '')}"
        if self.status:
            return self.status, {"error_code": 50001, "message": "Error in the backend data store"}
        if self.login and authorization != f"Basic {base64.b64encode(self.login.encode()).decode()}":
            return 401, {"error_code": 401, "message": "Unauthorized"}
        if self.tokens is not None and authorization not in (f"Bearer {own}" for own in self.tokens[-1:]):
            return 401, {"error_code": 401, "message": "Unauthorized"}
        if path == ("schemas", "types"):
            return 200, ["JSON", "PROTOBUF", "AVRO"]
        if path[0] not in ("schemas", "subjects") or (path[1] == "guids" and not self.has_guids):
            return 404, {"error_code": 404, "message": "HTTP 404 Not Found"}
        if path[0] == "subjects":
            if path[1] in self.forbidden:
                return 403, {"error_code": 403, "message": "Forbidden"}
            if not (entry := next((each for each in self._entries if each["subject"] == path[1]), None)):
                return 404, {"error_code": 40401, "message": "Not found"}
        elif (
            not (entry := self._by_id(path[2], query.get("subject", "")))
            or entry["subject"] in self.forbidden
        ):
            return self.unknown_id[0], {"error_code": self.unknown_id[1], "message": "No"}
        is_serialized = query.get("format") == "serialized"
        if entry.get("schemaType") != "PROTOBUF":
            return (501, {"error_code": 501, "message": "Not implemented"}) if is_serialized else (200, entry)
        heeds = self.serializes and (path[0] == "schemas" or self.serializes_subjects)
        return 200, entry if is_serialized and heeds else entry | {"schema": "message Text {}"}

    def _by_id(self, name, subject):
        """Under that subject in whichever context has it, else in the default one, unless it names one."""
        entries = [each for each in self._entries if name in (str(each["id"]), str(guid_of(each["id"])))]
        if subject.startswith(":."):
            return next((each for each in entries if subject in (each["subject"], each["context"])), None)
        named = [each for each in entries if subject == each["subject"].split(":")[-1]]
        return next(iter(named or [each for each in entries if not each["context"]]), None)


def guid_of(number):
    return uuid.uuid5(uuid.NAMESPACE_OID, str(number))


def prefixed(number, body, indexes=b""):
    return b"\0" + number.to_bytes(4) + indexes + body


def guid_header(number, indexes=b""):
    return {SCHEMA_HEADER: b"\1" + guid_of(number).bytes + indexes}
