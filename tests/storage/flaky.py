"""Servers on loopback that misbehave on request: a proxy in front of S3, and a stand-in for an instance's role."""

import json
import threading
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.serve(self.rfile.read(int(self.headers.get("Content-Length", 0))))

    do_PUT = do_POST = do_HEAD = do_DELETE = do_GET

    def answer(self, status, body, headers=()):
        self.send_response_only(status)
        for name, value in ({"Content-Length": len(body)} | dict(headers)).items():
            if name != "Transfer-Encoding":
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


class Proxy(_Handler):
    """`server.fault(request)` is None, "no answer" (the request does take effect), "cut short", or (status, code)."""

    def serve(self, body):
        self.server.requests.append(self)
        fault = self.server.fault(self)
        if isinstance(fault, tuple):
            error = f"<Error><Code>{fault[1]}</Code><Message>injected</Message></Error>"
            return self.answer(fault[0], b"" if self.command == "HEAD" else error.encode())
        upstream = HTTPConnection(self.server.upstream)
        upstream.request(self.command, self.path, body, dict(self.headers))
        response = upstream.getresponse()
        content = response.read()
        upstream.close()
        self.close_connection = bool(fault)
        if fault == "cut short" and content:
            self.answer(response.status, content[:-1], [("Content-Length", len(content)), *response.getheaders()])
        elif not fault:
            self.answer(response.status, content, response.getheaders())


class InstanceRole(_Handler):
    """Answers nothing while `server.fault(request)` is true."""

    def serve(self, _):
        if self.server.fault(self):
            self.close_connection = True
        elif self.path.endswith("/security-credentials/role"):
            keys = {"AccessKeyId": "test", "SecretAccessKey": "test", "Token": "", "Expiration": "2099-01-01T00:00:00Z"}
            self.answer(200, json.dumps(keys).encode())
        else:
            self.answer(200, b"role")  # the role's name; it does for the session's token too


@contextmanager
def serving(handler, upstream=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.upstream, server.requests, server.fault = upstream, [], lambda _: None
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def times(count, fault):
    """The fault for the next `count` requests."""
    left = iter([fault] * count)
    return lambda _: next(left, None)
