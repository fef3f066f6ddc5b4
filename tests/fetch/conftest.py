import os

import pytest

from tests.fetch.fetching import PUBLIC
from tests.support.site import Site


@pytest.fixture
def public_site():
    """On the loopback address that MadeUpNetwork calls public."""
    try:
        site = Site(PUBLIC)
    except OSError:
        pytest.skip(f"needs {PUBLIC} on the loopback interface")
    with site:
        yield site


@pytest.fixture(autouse=True)
def no_proxy_of_the_machine(monkeypatch):
    """Made-up names must not leave loopback."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
