"""Sorts the tests into `quick` ones, which `make test-quick` runs, and `slow` ones.

A test is slow if it is marked so, uses one of the fixtures below, or has "postgresql" as a
parameter. `tests/conftest.py` loads this module as a plugin.
"""

import pytest

SERVERS = {"postgres_server", "browser", "program", "web"}
"""Each starts a browser or a server."""
END_TO_END = {"project"}
"""Each test runs several whole commands. Those marked `quick` are worth their time."""


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: left out of `make test-quick`")
    config.addinivalue_line("markers", "quick: in `make test-quick`, though it uses `project`")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        slow = SERVERS if item.get_closest_marker("quick") else SERVERS | END_TO_END
        parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
        if slow.intersection(item.fixturenames) or "postgresql" in parameters:
            item.add_marker("slow")
