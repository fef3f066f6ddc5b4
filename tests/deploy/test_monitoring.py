"""The shipped rules and dashboard, on a real Prometheus and Alertmanager that watch a daemon."""

import json
import re
import subprocess
from contextlib import ExitStack, contextmanager
from datetime import timedelta

import httpx
import pytest
import time_machine
import yaml

from tests.support import shop
from tests.support.postgres import free_port
from tests.support.project import eventually
from tests.support.receiver import Receiver


def read(path):
    return yaml.safe_load(path.read_text())


def rules_in(rule_file):
    return [rule for group in rule_file["groups"] for rule in group["rules"]]


@contextmanager
def server(folder, binary, settings, *flags):
    """Yields its address once it is ready."""
    address = f"127.0.0.1:{free_port()}"
    folder.mkdir(exist_ok=True)
    (folder / "config.yml").write_text(yaml.safe_dump(settings))
    command = [binary, "--config.file=config.yml", f"--web.listen-address={address}", *flags]
    with (
        (folder / "log").open("wb") as log,
        subprocess.Popen(command, cwd=folder, stderr=log) as it,
    ):

        def ready():
            assert it.poll() is None, (folder / "log").read_text()
            try:
                return httpx.get(f"http://{address}/-/ready", trust_env=False).is_success
            except httpx.TransportError:
                return False

        try:
            eventually(ready)
            yield address
        finally:
            it.kill()


MANAGER_FLAGS = ("--storage.path=data", "--cluster.listen-address=")


@pytest.fixture
def alertmanager(program):
    return program("prometheus-alertmanager", "alertmanager")


@pytest.fixture
def watch(deploy, program, alertmanager, tmp_path):
    """Starts both with the shipped files. Only addresses and waiting times differ."""
    prometheus = program("prometheus")

    def start(daemon, receiver):
        routing = read(deploy / "prometheus/alertmanager.yml")
        routing["route"] |= {"group_wait": "0s", "group_interval": "1s"}
        routing["receivers"][0]["webhook_configs"] = [{"url": receiver.url("/alerts")}]
        manager = stack.enter_context(
            server(tmp_path / "manager", alertmanager, routing, *MANAGER_FLAGS)
        )

        rules = read(deploy / "prometheus/alerts.yml")
        for rule in rules_in(rules):
            if rule["alert"] == "SentinelSourceBroken":
                rule["for"] = "1s"
        (tmp_path / "alerts.yml").write_text(yaml.safe_dump(rules))
        settings = read(deploy / "prometheus/prometheus.yml")
        settings["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        settings["alerting"]["alertmanagers"][0]["static_configs"] = [{"targets": [manager]}]
        target = daemon.address.removeprefix("http://")
        settings["scrape_configs"][0]["static_configs"] = [{"targets": [target]}]
        flags = ["--storage.tsdb.path=data", "--rules.alert.resend-delay=1s"]
        return stack.enter_context(server(tmp_path, prometheus, settings, *flags))

    with ExitStack() as stack:
        yield start


def test_a_break_fires_an_alert_and_fills_the_dashboard_and_the_repair_resolves_it(
    project, site, watch, deploy
):
    def alerts(status):
        told = [post.json["alerts"] for post in receiver.posts if post.path == "/alerts"]
        return [alert["labels"] for batch in told for alert in batch if alert["status"] == status]

    def numbers(expression):
        query = {"query": expression.replace("$__rate_interval", "1m")}
        answer = httpx.get(f"http://{prometheus}/api/v1/query", params=query, trust_env=False)
        assert answer.is_success, f"{expression}: {answer.text}"
        values = (series["value"][1] for series in answer.json()["data"]["result"])
        return [float(value) for value in values if value != "NaN"]

    site.serve("/books", shop.table())
    with Receiver() as receiver:
        resting = project.source("resting", url=site.serve("/resting", shop.table(shop.MORE_BOOKS)))
        books = project.source(every="1s", min_confidence=1.0)
        project.write(books, resting, notify=[receiver.channel()])
        with time_machine.travel(-timedelta(days=8)):
            project.lines("check", "resting")
        with project.daemon() as daemon:
            prometheus = watch(daemon, receiver)
            eventually(lambda: sorted(numbers("sentinel_source_records")) == [8, 9])
            (unchanged,) = numbers("sentinel_source_unchanged_seconds")
            assert unchanged / 86400 == pytest.approx(8, abs=0.1)
            assert not alerts("firing")

            site.serve("/books", shop.cards(shop.MORE_BOOKS))
            broken = {"alertname": "SentinelSourceBroken", "severity": "warning", "source": "books"}
            assert eventually(lambda: alerts("firing")) == [broken]

            panels = json.loads((deploy / "grafana/sentinel.json").read_text())["panels"]
            empty = {target["expr"] for panel in panels for target in panel["targets"]}
            # A rule's own metrics must exist too, though the rule stays quiet.
            empty |= set(
                re.findall(r"sentinel_\w+", (deploy / "prometheus/alerts.yml").read_text())
            )

            def all_answered():
                empty.difference_update([query for query in empty if numbers(query)])
                return not empty

            try:
                eventually(all_answered)
            finally:
                assert not empty

            (review,) = eventually(lambda: project.lines("review", "list"))
            assert not alerts("resolved")
            assert project.lines("review", "approve", review["id"])[0]["outcome"] == "repaired"
            assert eventually(lambda: alerts("resolved")) == [broken]
            assert project.records() == shop.records(shop.MORE_BOOKS)


def test_only_a_daemon_that_lacks_the_database_holds_back_the_sources_alerts(
    deploy, alertmanager, tmp_path
):
    def fire(**labels):
        httpx.post(alerts, json=[{"labels": labels}], trust_env=False).raise_for_status()

    def source_state():
        found = httpx.get(alerts, params={"filter": "source=books"}, trust_env=False).json()
        return found[0]["status"]["state"]

    routing = read(deploy / "prometheus/alertmanager.yml")
    with server(tmp_path, alertmanager, routing, *MANAGER_FLAGS) as address:
        alerts = f"http://{address}/api/v2/alerts"
        fire(alertname="SentinelStoreDown", job="sentinel-worker")
        # Alerts reach the inhibitor in order, so once this one works, the worker's has arrived.
        fire(alertname="SentinelDataStale", source="marker")
        fire(alertname="SentinelSourceBroken", source="marker")
        eventually(lambda: "suppressed" in httpx.get(alerts, trust_env=False).text)
        fire(alertname="SentinelSourceBroken", source="books")
        assert source_state() == "active"
        fire(alertname="SentinelStoreDown", job="sentinel")
        eventually(lambda: source_state() == "suppressed")


def test_the_rules_pass_their_cases(deploy, program):
    command = [program("promtool"), "test", "rules", deploy / "prometheus/alerts.test.yml"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_each_alert_has_a_runbook_entry_and_cases_that_fire_and_do_not(deploy):
    runbook = (deploy.parent / "docs/alerts.md").read_text()
    tests = read(deploy / "prometheus/alerts.test.yml")["tests"]
    cases = {(c["alertname"], "exp_alerts" in c) for test in tests for c in test["alert_rule_test"]}
    for rule in rules_in(read(deploy / "prometheus/alerts.yml")):
        name = rule["alert"]
        assert f"\n### {name}\n" in runbook
        assert rule["annotations"]["runbook"] == f"docs/alerts.md#{name.lower()}"
        assert {(name, True), (name, False)} <= cases
