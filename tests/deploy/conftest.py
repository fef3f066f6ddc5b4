import shutil
from pathlib import Path

import pytest


@pytest.fixture
def deploy():
    return Path(__file__).parents[2] / "deploy"


@pytest.fixture
def program():
    """Finds the first of these programs, or skips the test."""

    def find(*names):
        found = next(filter(None, map(shutil.which, names)), None)
        return found or pytest.skip(f"{names[0]} is not installed")

    return find
