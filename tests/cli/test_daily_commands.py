import csv
import io
import os
import re
import socket
import subprocess
import sys

from tests.support import shop


def test_the_starter_is_valid_with_and_without_its_examples(project):
    assert "sentinel init" in project.refusal("status")
    project.run("init")
    assert "valid: 0 sources" in project.run("validate").stdout
    starter = project.config.read_text()
    project.config.write_text(re.sub(r"(?m)^# (\[|\w+ = )", r"\1", starter))
    assert "valid: 2 sources" in project.run("validate").stdout
    assert list(project.folder.iterdir()) == [project.config]


def test_init_never_overwrites(project):
    project.config.write_text("# mine")
    assert "exists already" in project.refusal("init")
    assert project.config.read_text() == "# mine"


def test_exit_codes_tell_health_from_bad_usage(project, site):
    site.serve("/books", shop.table())
    project.write(project.source(), project.source("missing"))
    assert project.run("status").exit_code == 0
    assert project.run("check", "books").exit_code == 0
    result = project.run("check")
    assert (result.exit_code, "404" in result.stdout) == (1, True)
    assert project.run("status").exit_code == 1
    assert 'Did you mean "books"?' in project.refusal("check", "boks")
    assert "no source" in project.refusal("export", "books", "nope")


def test_export_warns_of_stale_records_on_stderr(project):
    project.declare()
    project.check(shop.table())
    project.check("down", status=500)
    result = project.run("export")
    assert (result.exit_code, len(result.stdout.splitlines())) == (0, 8)
    assert "books: unavailable" in result.stderr


def test_csv_keeps_text_as_text(project, site):
    books = [("=1+1", 'say "hi", 茶', "-4.50"), ("@SUM(A1)", "-2+3", "+5")]
    site.serve("/books", shop.table(books))
    other = project.source("other", url=site.url("/books"), item="h1", fields={"source": {}})
    project.write(project.source(), other)
    project.run("check")
    rows = list(csv.reader(io.StringIO(project.run("export", "--format", "csv").stdout)))
    assert rows[0] == [
        "source",
        "wrapper_version",
        "fetched_at",
        "stale",
        *shop.FIELDS,
        "record.source",
    ]
    assert [row[4:] for row in rows[1:]] == [
        ["'=1+1", 'say "hi", 茶', "-4.50", ""],
        ["'@SUM(A1)", "'-2+3", "+5", ""],
        ["", "", "", "New books"],
    ]


def test_page_text_is_no_markup_on_the_terminal(project):
    project.declare()
    project.check(shop.table([("[bold]a\x1b[2J", "b", "c")]))
    shown = project.run("replay", "books").stdout
    assert "[bold]a" in shown
    assert "\x1b" not in shown


def test_a_narrow_table_is_printed_in_an_ascii_locale(project):
    project.declare()
    project.check(shop.table([("茶" + "long " * 30, "Zoë", "£4")]))
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "COLUMNS": "30"}
    command = [sys.executable, "-m", "sentinel", "--config", project.config, "replay", "books"]
    done = subprocess.run(command, env=os.environ | ascii_only, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert "Zo\\xeb" in done.stdout.decode("ascii")


def test_sources_are_paused_and_resumed_all_or_none(project):
    project.declare()
    project.check(shop.table())
    assert "no source" in project.refusal("pause", "books", "nope")
    assert not project.status()["paused"]
    assert project.lines("pause", "books")[0]["paused"]
    assert (project.lines("export"), project.records()) == ([], shop.records())
    assert not project.lines("resume", "books")[0]["paused"]


def test_a_port_in_use_is_named(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        project.config.write_text(f'listen = "127.0.0.1:{taken.getsockname()[1]}"')
        assert "Address already in use" in project.refusal("run")
