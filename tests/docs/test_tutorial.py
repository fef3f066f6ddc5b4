"""Follows docs/tutorial.md as a reader would.

| block                               | the test                                          |
| after "Save this as `NAME`:"        | writes the file                                   |
| console                             | runs each `$` line, and compares what it prints   |
| sh, after the section on installing | starts a server, on port 0 in place of the page's |
"""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.project import eventually

TUTORIAL = Path(__file__).parents[2] / "docs/tutorial.md"
BLOCK = re.compile(r"(?:Save this as `([^`]+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)
PORTS = {"python -m http.server": "8000", "sentinel run": "8470"}
# Times, ages, and the rule under a table's header, whose width follows the longest reason.
VARYING = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+\+00:00|\b\d+[sm] ago|─+")


class Reader:
    def __init__(self, folder, stack):
        self.folder, self.stack = folder, stack
        self.ports = dict.fromkeys(PORTS.values(), "0")
        settings = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "COLUMNS": "100",
            "PYTHONUNBUFFERED": "1",
            "PYTHONUTF8": "1",
            "no_proxy": "127.0.0.1",
        }
        self.options = {"cwd": folder, "env": os.environ | settings, "stderr": subprocess.STDOUT}

    def with_ports(self, text):
        return re.sub(rf"\b({'|'.join(self.ports)})\b", lambda port: self.ports[port[0]], text)

    def save(self, name, text):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(self.with_ports(text), encoding="utf-8")

    def start_server(self, command):
        (port,) = (port for start, port in PORTS.items() if command.startswith(start))
        log = self.folder / f"{port}.log"
        with log.open("wb") as output:
            arguments = shlex.split(self.with_ports(command))
            server = subprocess.Popen(arguments, stdout=output, **self.options)
        self.stack.enter_context(server)
        self.stack.callback(server.kill)

        def address():
            assert server.poll() is None, log.read_text()
            return re.search(r"http://127\.0\.0\.1:(\d+)\D", log.read_text())

        self.ports[port] = eventually(address)[1]

    def run(self, command, shown):
        printed = subprocess.run(
            self.with_ports(command), shell=True, stdout=subprocess.PIPE, **self.options
        ).stdout.decode()
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        want, got = VARYING.sub("*", shown), VARYING.sub("*", printed)
        assert doctest.OutputChecker().check_output(want, got, flags), f"$ {command}\n{printed}"


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
@pytest.mark.slow
def test_each_command_of_the_tutorial_prints_what_the_page_shows(tmp_path):
    text = TUTORIAL.read_text(encoding="utf-8")
    commands_run = 0
    with ExitStack() as stack:
        reader = Reader(tmp_path, stack)
        for name, language, block in BLOCK.findall(text[text.index("## A first source") :]):
            if name:
                reader.save(name, block)
            elif language == "sh":
                reader.start_server(block)
            else:
                assert language == "console", f"The page does not say where this goes:\n{block}"
                for step in re.split(r"(?m)^\$ ", block)[1:]:
                    reader.run(*step.split("\n", 1))
                    commands_run += 1
    assert commands_run == text.count("\n$ ") > 0
