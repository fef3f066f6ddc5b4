import ast
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import sentinel.repair
from sentinel.repair.features.weights import GROUPS, priors, shipped_weights
from sentinel.repair.similarity.strings import MEASURES

PACKAGE = Path(sentinel.repair.__file__).parent
DECLARED = tomllib.loads((PACKAGE / "features" / "features.toml").read_text("utf-8"))
NAMES = {name for group in DECLARED.values() for name in group}


def computed():
    """The keys of all dictionaries that the functions which return `Features` write."""
    for path in PACKAGE.rglob("*.py"):
        for function in ast.walk(ast.parse(path.read_text("utf-8"))):
            if getattr(getattr(function, "returns", None), "id", None) == "Features":
                for node in ast.walk(function):
                    keys = getattr(node, "keys", [])
                    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
                        keys = [node.slice]
                    leaves = (leaf for key in keys if key for leaf in ast.walk(key))
                    yield from (leaf.value for leaf in leaves if isinstance(leaf, ast.Constant))


def test_the_declared_features_are_exactly_those_that_are_computed():
    assert {*computed(), *MEASURES} == NAMES


@pytest.mark.parametrize("table", GROUPS)
def test_every_weight_belongs_to_a_feature_of_its_table(table):
    assert shipped_weights().keys() == GROUPS.keys()
    assert shipped_weights()[table].keys() <= priors(table).keys()


def test_every_feature_carries_weight_in_some_table():
    assert {name for table in shipped_weights().values() for name in table} == NAMES


def test_importing_repair_does_not_load_scipy():
    program = "import sys, sentinel.repair.suggest; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
