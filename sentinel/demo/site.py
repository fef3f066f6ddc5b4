"""Serves the demo's pages on loopback."""

from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


class Site(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.pages: dict[str, tuple[HTTPStatus, str]] = {}

    def show(self, name: str, html: str, status: HTTPStatus = HTTPStatus.OK) -> None:
        self.pages[name] = status, html


class _Handler(BaseHTTPRequestHandler):
    server: Site

    def do_GET(self) -> None:
        name = self.path.strip("/") or "teas"
        status, html = self.server.pages.get(name, (HTTPStatus.NOT_FOUND, "<p>No such page.</p>"))
        body = html.encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing: the daemon's log has every request."""
