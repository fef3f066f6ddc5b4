"""Has a release write a store on each database, and saves both with what it said of them.

    python -m tests.release.make_store PATH/TO/sentinel tests/release/format_N

Run it once for each store format, and never again. `format_1` is by 19767df, at migration 0001, and
`format_2` is at migration 0007.
"""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import tomlkit

from tests.release import pages
from tests.support.postgres import Postgres, find_binaries
from tests.support.receiver import SECRET, Receiver
from tests.support.site import Site

EVENTS = ["incidents", "repairs", "changes"]
# 19767df saw through a wrong declaration. Later releases must be told the encoding.
SOURCES = pages.SOURCES | {
    name: pages.SOURCES[name] | {"encoding": true} for name, (true, _) in pages.ENCODINGS.items()
}
# Ports are in variables, so that the config's digests hold on any port.
CONFIG = {
    "public_url": "http://sentinel.test",
    "defaults": {"host_delay": "0s", "proxy": "${SHOP_PROXY}"},
    "notify": [{"name": "hook", "webhook": "${HOOK}", "secret": SECRET, "events": EVENTS}],
    "sources": [{"name": n, "url": f"{pages.HOST}/{n}", **s} for n, s in SOURCES.items()],
}
QUESTIONS = [
    "status",
    "changes",
    "review list",
    "review show 1",
    f"export {' '.join(pages.SOURCES)}",
    *(f"wrappers history {name}" for name in pages.SOURCES),
]


def dump(database, folder):
    if database.startswith("sqlite"):
        with closing(sqlite3.connect(folder / "sentinel.db")) as db:
            marks = ("application_id", "user_version", "journal_mode")
            pragmas = [f"PRAGMA {m} = {db.execute(f'PRAGMA {m}').fetchone()[0]};" for m in marks]
            return "\n".join([*pragmas, *db.iterdump(), ""])
    command = [find_binaries() / "pg_dump", "--inserts", "--no-owner", "--no-privileges", database]
    text = subprocess.check_output(command, encoding="utf-8")
    # Only psql knows the backslash commands.
    return re.sub(r"(?m)^(\\(un)?restrict .*|--.*|)\n", "", text)


def make(sentinel, database, out):
    with TemporaryDirectory() as temporary, Site() as site, Receiver() as receiver:
        folder, kind = Path(temporary), database.partition(":")[0]
        (folder / "sentinel.toml").write_text(tomlkit.dumps({"database": database, **CONFIG}))
        env = os.environ | {"SHOP_PROXY": site.url(""), "HOOK": receiver.url()}
        env["SENTINEL_CONFIG"] = str(folder / "sentinel.toml")

        def run(command, code=0):
            line = [sentinel, *command.split()]
            done = subprocess.run(line, cwd=folder, env=env, capture_output=True, encoding="utf-8")
            assert done.returncode in (0, code), done.stdout + done.stderr
            return [json.loads(each) for each in done.stdout.split("\n") if each.startswith("{")]

        pages.serve(site, pages.GOODS[:7], redesigned=False)
        run("check")
        pages.serve(site, redesigned=False)
        run("check")
        run("pause paused")
        pages.serve(site)
        run("check", 1)
        run("check repaired waiting", 1)
        receiver.status = 503
        run("notify send", 1)
        said = {question: run(f"{question} --json", 1) for question in QUESTIONS}
        outcomes = {line["source"]: line["outcome"] for line in said["status"]}
        expected = {"repaired": "repaired", "waiting": "review"}
        assert outcomes == dict.fromkeys(pages.SOURCES, "ok") | expected, said["status"]
        (out / f"{kind}.sql").write_text(dump(database, folder), encoding="utf-8")
        refused = [post.headers["webhook-id"] for post in receiver.posts]
        receiver.status = 200
        run("notify send")
        saved = {"said": said, "refused": refused, "owed": receiver.accepted()}
        text = json.dumps(saved, ensure_ascii=False)
        (out / f"{kind}.json").write_text(f"{text}\n", encoding="utf-8")


def main(sentinel, out):
    out.mkdir()
    (out / "sentinel.toml").write_text(tomlkit.dumps(CONFIG))
    make(sentinel, "sqlite:///sentinel.db", out)
    server = Postgres(find_binaries())
    try:
        server.start()
        make(sentinel, server.new_database(), out)
    finally:
        server.stop()
        shutil.rmtree(server.folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), Path(sys.argv[2]))
