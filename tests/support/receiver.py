"""A real HTTP server on loopback that takes POSTs, as a webhook's receiver does."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

SECRET = "whsec_" + "c2VudGluZWwtdGVzdC1zZWNyZXQtb2YtMzItYnl0ZXM="


@dataclass(frozen=True)
class Post:
    path: str
    headers: dict
    body: bytes
    status: int

    @property
    def json(self):
        return json.loads(self.body)


class Receiver(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.posts = []
        self.status, self.reply_headers = 200, {}
        self.status_for = lambda body: self.status
        self.delay = 0
        self.down = False
        """Set it to drop every connection."""
        self.answering = threading.Event()
        """Clear it to keep requests waiting."""
        self.answering.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self.shutdown()
        self.server_close()

    def verify_request(self, *_):
        return not self.down

    def url(self, path="/hook"):
        return f"http://127.0.0.1:{self.server_port}{path}"

    def channel(self, name="hook", **settings):
        """A [[notify]] table that leads here."""
        return {"name": name, "webhook": self.url(f"/{name}"), "secret": SECRET, **settings}

    def accepted(self, name="hook", secret=SECRET):
        """The payloads that it took for a channel, each verified as a consumer would."""
        taken = [post for post in self.posts if post.status == 200 and post.path == f"/{name}"]
        return [Webhook(secret).verify(post.body, post.headers) for post in taken]

    def types(self, name="hook"):
        return [payload["type"] for payload in self.accepted(name)]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if len(body) < int(self.headers["Content-Length"]):
            return
        status = self.server.status_for(body)
        self.server.posts.append(Post(self.path, dict(self.headers), body, status))
        self.server.answering.wait()
        time.sleep(self.server.delay)
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content-Length": "0", **self.server.reply_headers}.items():
                self.send_header(name, value)
            self.end_headers()

    def log_message(self, *_):
        pass
