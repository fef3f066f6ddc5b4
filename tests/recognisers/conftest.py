import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from click.testing import CliRunner

from sentinel.cli.main import main
from tests.support.inline import InlinePool

BOARD = """<!doctype html><meta charset="utf-8"><title>Board</title>
<nav><a href="/">Home</a> <a href="/about">About</a></nav><h1>Trustees</h1>
<ul class="people">
<li><a href="/ada">Ada Quill</a>, Lough Tech</li>
<li><a href="/ben">Ben Marsh</a>, Fen College</li>
<li><a href="/zoe">Zoë [bold]Reed</a>, Bog Institute</li></ul>
<div class="former"><p>Di Moss, Heath School</p><p>Flo Sedge, Carr House</p></div>"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def sentinel(tmp_path, monkeypatch):
    """Runs a command in a folder that holds board.html. `lines` is its output as JSON."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SENTINEL_CONFIG", raising=False)
    Path("board.html").write_text(BOARD, "utf-8")

    def run(*arguments, input=None):
        result = CliRunner().invoke(
            main, arguments, input=input, obj=InlinePool, catch_exceptions=False
        )
        result.lines = [json.loads(x) for x in result.stdout.splitlines() if x.startswith("{")]
        return result

    return run


@pytest.fixture
def url(tmp_path):
    """The address of board.html."""
    handler = partial(QuietHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/board.html"
        server.shutdown()
