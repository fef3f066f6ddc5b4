import os

import pytest

from sentinel.extract import document
from tests.support.inline import InlinePool
from tests.support.project import Project
from tests.support.site import Site

pytest_plugins = ["tests.support.groups", "tests.support.postgres"]

# A developer's own settings must not reach the tests.
for variable in ("SENTINEL_CONFIG", "SENTINEL_TOKEN", "SENTINEL_READ_TOKEN", "SENTINEL_PUSH_TOKEN"):
    os.environ.pop(variable, None)


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as failed")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _without_skip((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _without_skip((yield), collector.config)


def _without_skip(report, config):
    if report.skipped and config.getoption("--no-skips") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"{report.longrepr[2]} (and --no-skips is set)"
    return report


@pytest.fixture
def site():
    with Site() as running:
        yield running


@pytest.fixture
def other_site():
    with Site() as running:
        yield running


@pytest.fixture
def project(tmp_path, site, request):
    """Commands run in this process, and so do their jobs."""
    is_slow = request.node.get_closest_marker("slow") is not None
    return Project(tmp_path, site, InlinePool, may_start_daemon=is_slow)


@pytest.fixture
def parsed(monkeypatch):
    """The text of each page that is parsed."""
    texts, parse = [], document.parse_html

    def counted(text, **options):
        texts.append(text)
        return parse(text, **options)

    monkeypatch.setattr(document, "parse_html", counted)
    return texts
