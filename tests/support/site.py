"""A real HTTP server on loopback, whose pages a test sets."""

import ssl
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class ReceivedRequest:
    path: str
    headers: Message
    method: str = "GET"
    body: bytes = b""
    at: float = field(default_factory=time.monotonic)


class Site(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, address="127.0.0.1", port=0):
        super().__init__((address, port), Handler)
        self.routes = {}
        self.requests = []
        self.closing = threading.Event()
        self.scheme = "http"

    def secure(self, authority):
        """Speak TLS, with a certificate from this trustme.CA. Call it before entering."""
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert(self.server_address[0]).configure_cert(context)
        self.socket, self.scheme = context.wrap_socket(self.socket, server_side=True), "https"
        return self

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def url(self, path="/"):
        return f"{self.scheme}://{self.server_address[0]}:{self.server_port}{path}"

    def serve(self, path, body="", status=200, headers=None):
        """Answer `path` with this from now on. Returns its URL."""
        return self.route(path, lambda handler: handler.reply(body, status, headers))

    def redirect(self, path, to, status=302, **headers):
        return self.serve(path, "moved", status, {"Location": to, **headers})

    def drip(self, path):
        """A body that keeps coming, a few bytes at a time."""

        def respond(handler):
            handler.reply("<p>", headers={"Content-Length": None})
            while not self.closing.wait(0.02):
                handler.wfile.write(b"drip ")

        return self.route(path, respond)

    def route(self, path, respond):
        """`respond` gets the Handler, and can do anything with the connection."""
        self.routes[path] = respond
        return self.url(path)

    def hold(self, path, body):
        """Keep requests waiting. Returns the events `arrived` and `release`."""
        arrived, release = threading.Event(), threading.Event()

        def respond(handler):
            arrived.set()
            while not (release.wait(0.01) or self.closing.is_set()):
                pass
            handler.reply(body)

        self.route(path, respond)
        return arrived, release

    def hits(self, path):
        return [request for request in self.requests if request.path == path]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.server.requests.append(
            ReceivedRequest(self.path, self.headers, self.command, self.body)
        )
        respond = self.server.routes.get(self.path, lambda handler: handler.reply("gone", 404))
        with suppress(ConnectionError):
            respond(self)

    def do_POST(self):
        self.do_GET()

    def do_OPTIONS(self):
        self.do_GET()

    def reply(self, body="", status=200, headers=None):
        content = body.encode() if isinstance(body, str) else body
        usual = {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(content)}
        self.send_response(status)
        for name, value in (usual | (headers or {})).items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
