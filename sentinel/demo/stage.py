"""The site, a config in a temporary folder, and `sentinel run` as a process of its own."""

import shlex
import shutil
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from sentinel.demo import pages
from sentinel.demo.site import Site
from sentinel.errors import SentinelError
from sentinel.service.workspace import Workspace, open_workspace

USUAL_PORT = 8470
CONFIG = """\
listen = "127.0.0.1:{port}"
allow_private_sources = true

[defaults]
every = "1s"
host_delay = "0s"

[[sources]]
name = "teas"
url = "{site}/teas"
item = "table.teas tbody tr"
[sources.fields]
name = "td:nth-child(1)"
origin = "td:nth-child(2)"
price = "td:nth-child(3)"

[[sources]]
name = "walks"
url = "{site}/walks"
item = "ul.walks li"
[sources.fields]
name = "a"
link = "a::attr(href)"

[[sources]]
name = "walk-details"
follow = {{ source = "walks", field = "link" }}
item = "html"
[sources.fields]
name = "h1"
start = "td.start"
length = "td.length"
guide = "td.guide"
"""
TIMETABLE = """
[[sources]]
name = "{name}"
url = "{site}/{name}"
key = "route"
item = "ul.crossings li"
[sources.fields]
route = ".route"
fare = ".fare"
"""


@dataclass(frozen=True)
class Stage:
    """The running demo: its site, its daemon and the daemon's store."""

    site: Site
    workspace: Workspace
    daemon: subprocess.Popen[bytes]
    address: str
    log: Path

    @property
    def command(self) -> str:
        """How to start this installation of Sentinel from a shell."""
        script = Path(sys.executable).with_name("sentinel")
        if not script.exists():
            return f"{shlex.quote(sys.executable)} -m sentinel"
        on_path = shutil.which("sentinel")
        return "sentinel" if on_path and script.samefile(on_path) else shlex.quote(str(script))

    def require_daemon(self) -> None:
        if self.daemon.poll() is not None:
            ending = self.log.read_text(errors="replace")[-2000:]
            raise SentinelError(f"The daemon has stopped. Its log ends:\n{ending}")

    def wait(self) -> None:
        self.daemon.wait()
        self.require_daemon()


@contextmanager
def open_stage() -> Iterator[Stage]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="sentinel-demo-")))
        site = stack.enter_context(Site())
        site.show("teas", pages.tea_table())
        for name in pages.TIMETABLES:
            site.show(name, pages.ferry_list(name))
        site.show("walks", pages.walk_list())
        for slug in pages.WALKS:
            site.show(f"walks/{slug}", pages.walk_table(slug))
        threading.Thread(target=site.serve_forever, daemon=True).start()
        stack.callback(site.shutdown)

        config, log, port = folder / "sentinel.toml", folder / "daemon.log", _free_port()
        tables = [TIMETABLE.format(name=name, site=site.address) for name in pages.TIMETABLES]
        text = "".join([CONFIG.format(port=port, site=site.address), *tables])
        config.write_text(text, encoding="utf-8")
        workspace = stack.enter_context(open_workspace(config))
        daemon = subprocess.Popen(
            [sys.executable, "-P", "-m", "sentinel", "--config", str(config), "run"],
            stdin=subprocess.DEVNULL,
            stderr=stack.enter_context(log.open("wb")),
        )
        stack.callback(daemon.wait)
        stack.callback(daemon.terminate)
        yield Stage(site, workspace, daemon, f"http://127.0.0.1:{port}", log)


def _free_port() -> int:
    with suppress(OSError), socket.create_server(("127.0.0.1", USUAL_PORT)):
        return USUAL_PORT
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])
