import pytest

from tests.support.stock import ITEM, SWAPPED, table


@pytest.fixture
def checked(request, project):
    """A source with the test module's `FIELDS`, after its first check."""
    project.declare(item=ITEM, fields=request.module.FIELDS)
    project.check(table())
    return project


@pytest.fixture
def swapped(checked):
    assert checked.check(table(SWAPPED), times=2)["outcome"] == "repaired"
    return checked
