"""Daemons and workers as real processes, on a real PostgreSQL."""

import os
import signal
import time
from collections import Counter
from contextlib import ExitStack
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from tests.support import shop
from tests.support.postgres import PASSWORD, always_write
from tests.support.processes import Process
from tests.support.project import eventually

LEASED = "SELECT id FROM sources WHERE lease IS NOT NULL"
WORKER = ("worker", "--listen", "127.0.0.1:0")


@pytest.fixture
def url(postgres, project):
    address = postgres.new_database()
    always_write(project, database=address)
    return address


@pytest.fixture
def start(project, url):
    with ExitStack() as stack:
        yield lambda *arguments, config=project.config, **options: stack.enter_context(
            Process(config, *arguments, **options)
        )


def declare_many(project, site, number, **settings):
    names = [f"shelf-{index}" for index in range(number)]
    for name in names:
        site.serve(f"/{name}", shop.table())
    project.write(*(project.source(name, **settings) for name in names))
    project.status(names[0])
    return names


def test_a_worker_on_sqlite_says_what_it_needs_and_makes_no_database(project):
    project.write(project.source(), database="sqlite:///sentinel.db")
    with Process(project.config, "worker") as worker:
        assert worker.process.wait(60) == 2
    assert "workers need PostgreSQL" in worker.log.read_text()
    assert not list(project.folder.glob("*.db"))


def test_a_daemon_needs_no_worker_no_superuser_and_no_database_of_its_own(
    project, site, postgres, url, start
):
    role = f"plain_{url.rpartition('/')[2]}"
    postgres.execute(url, f"CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'")
    postgres.execute(url, f"CREATE TABLE invoices (id int); CREATE SCHEMA AUTHORIZATION {role}")
    site.serve("/books", shop.table())
    own = f"{url.replace('//sentinel:', f'//{role}:')}?options=-csearch_path%3D{role}"
    project.write(project.source(), database=own)
    eventually(start("run").checks)
    assert project.records() == shop.records()
    public = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
    assert postgres.execute(url, public) == [("invoices",)]


def test_two_daemons_and_a_worker_share_the_checks_and_do_each_once(
    project, site, postgres, url, start
):
    names = declare_many(project, site, 20, every="1h")
    project.run("pause", *names)
    processes = [start("run"), start("run"), start(*WORKER)]
    assert all(process.address for process in processes)
    project.run("resume", *names)
    eventually(lambda: sum(len(process.checks()) for process in processes) >= len(names))
    eventually(lambda: not postgres.execute(url, LEASED))
    assert [len(site.hits(f"/{name}")) for name in names] == [1] * len(names)
    assert len(project.lines("changes")) == len(names) * len(shop.BOOKS)

    declare_many(project, site, 20, every="1s")
    eventually(lambda: all(process.checks() for process in processes))
    for process in processes:
        assert process.metrics()['sentinel_checks_total{outcome="ok"}'] > 0
        assert process.get("/readyz") == "ok\n"
    assert "sentinel_reviews_open" not in processes[2].metrics()
    assert [process.stop() for process in processes] == [0, 0, 0]
    assert not any('"level": "error"' in process.log.read_text() for process in processes)


def test_a_killed_workers_check_is_redone_and_a_frozen_one_stores_nothing(
    project, site, url, start
):
    project.write(*(project.source(name, timeout="1h") for name in ("killed", "frozen", "alone")))
    project.run("pause", "frozen", "alone")
    held = {name: site.hold(f"/{name}", shop.table()) for name in ("killed", "frozen", "alone")}
    doomed = start("worker")
    eventually(held["killed"][0].is_set)
    doomed.kill()
    project.run("pause", "killed")
    project.run("resume", "frozen", "alone")
    sleeper = start("worker")
    eventually(lambda: held["frozen"][0].is_set() and held["alone"][0].is_set())
    sleeper.process.send_signal(signal.SIGSTOP)
    for name, (_, release) in held.items():
        release.set()
        site.serve(f"/{name}", shop.table(shop.MORE_BOOKS))
    # Nobody takes this one over.
    project.run("pause", "alone")
    project.run("resume", "killed")

    daemon = start("run")
    eventually(lambda: daemon.checks(source="killed") and daemon.checks(source="frozen"))
    with project.stored("alone") as (_, source):
        lease_end = source.leased_until.timestamp()
    eventually(lambda: time.time() > lease_end)
    assert daemon.stop() == 0
    sleeper.process.send_signal(signal.SIGCONT)
    eventually(lambda: len(sleeper.events("check.discarded")) == 2)
    assert project.records("killed") == project.records("frozen") == shop.records(shop.MORE_BOOKS)
    assert project.records("alone") == []
    assert {line["change"] for line in project.lines("changes")} == {"added"}

    project.run("resume", "alone")
    eventually(lambda: sleeper.checks(source="alone", records=9))
    assert "Traceback" not in sleeper.log.read_text()


def test_host_delay_and_host_concurrency_hold_across_workers(project, site, other_site, start):
    gap, open_now, most_open = 0.3, set(), []

    def slowly(handler):
        open_now.add(handler)
        most_open.append(len(open_now))
        time.sleep(gap)
        open_now.remove(handler)
        handler.reply(shop.table())

    tables = []
    for number in range(12):
        spaced, narrow = site.serve(f"/{number}", shop.table()), other_site.route("/", slowly)
        tables.append(project.source(f"spaced-{number}", url=spaced, host_delay=f"{gap}s"))
        tables.append(project.source(f"narrow-{number}", url=narrow, host_concurrency=2))
    project.write(*(table | {"every": "1s"} for table in tables))
    names = [table["name"] for table in tables]
    project.run("pause", *names)
    processes = [start("run"), start(*WORKER)]
    assert all(process.address for process in processes)
    began = time.monotonic()
    project.run("resume", *names)

    def has_asked_both_hosts(process):
        hosts = Counter(line["source"].split("-")[0] for line in process.checks())
        return min(hosts["spaced"], hosts["narrow"]) >= 4

    eventually(lambda: all(map(has_asked_both_hosts, processes)))
    assert all(seen.at >= began + number * gap for number, seen in enumerate(site.requests))
    assert max(most_open) <= 2


def test_a_slow_host_keeps_no_other_waiting(project, site, other_site, postgres, url, start):
    crowd = [project.source(f"shelf-{number}", host_delay="1h") for number in range(600)]
    project.write(*crowd, project.source(url=other_site.serve("/", shop.table()), every="1s"))
    daemon = start("run")
    eventually(lambda: len(daemon.checks(source="books")) >= 2)
    assert len(postgres.execute(url, LEASED)) < 40


def test_a_worker_sits_out_a_crash_of_the_server(project, site, postgres, url, start):
    declare_many(project, site, 1)
    project.run("pause", "shelf-0")
    token = {"SENTINEL_TOKEN": "a-token-for-this-test"}
    worker = start(*WORKER, env=os.environ | token)
    with pytest.raises(HTTPError, match="401"):
        worker.get("/metrics")

    def metrics():
        headers = {"Authorization": f"Bearer {token['SENTINEL_TOKEN']}"}
        request = Request(f"{worker.address}/metrics", headers=headers)
        with build_opener(ProxyHandler({})).open(request) as response:
            return response.read().decode()

    postgres.stop("immediate")
    eventually(lambda: worker.events("store.unavailable"))
    assert "sentinel_store_up 0" in metrics()
    with pytest.raises(HTTPError, match="503"):
        eventually(lambda: not worker.get("/readyz"))
    postgres.start()
    project.run("resume", "shelf-0")
    eventually(worker.checks)
    assert "sentinel_store_up 1" in metrics()
    assert worker.stop() == 0
    assert PASSWORD not in worker.log.read_text()
    assert "Traceback" not in worker.log.read_text()


def test_processes_with_an_older_file_undo_no_edit_and_catch_up(project, site, start):
    site.serve("/books", shop.table())
    project.declare(every="1s")
    elsewhere = project.folder / "elsewhere.toml"
    elsewhere.write_bytes(project.config.read_bytes())
    daemon, old_daemon = start("run"), start("run", config=elsewhere)
    assert daemon.address and old_daemon.address

    project.declare(every="1s", fields={"title": "td"})
    daemon.process.send_signal(signal.SIGHUP)
    eventually(lambda: daemon.events("config.reloaded"))
    old_worker = start(*WORKER, config=elsewhere)
    behind = [old_daemon, old_worker]
    eventually(lambda: all(process.events("config.differs") for process in behind))
    eventually(lambda: len(daemon.checks(wrapper_version=2)) >= 2)
    assert project.authors() == ["config", "config"]
    assert [each.metrics()["sentinel_config_last_reload_successful"] for each in behind] == [0, 0]

    project.config.replace(elsewhere)
    eventually(lambda: all(process.events("config.reloaded") for process in behind))
    assert [each.metrics()["sentinel_config_last_reload_successful"] for each in behind] == [1, 1]
