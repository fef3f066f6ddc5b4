"""An install brings every package that the code imports, and not by way of another one."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = [line for lines in PROJECT["optional-dependencies"].values() for line in lines]
REQUIREMENTS = [Requirement(line) for line in PROJECT["dependencies"] + EXTRAS]


def imported():
    for file in (ROOT / "sentinel").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_every_imported_package_is_declared():
    declared = {canonicalize_name(each.name) for each in REQUIREMENTS}
    # An extra such as psycopg[pool] is the package psycopg-pool.
    declared |= {f"{each.name}-{extra}" for each in REQUIREMENTS for extra in each.extras}
    providers = packages_distributions()
    modules = set(imported()) - sys.stdlib_module_names - {"sentinel"}
    assert "httpx" in modules
    assert not [
        module
        for module in modules
        if declared.isdisjoint(map(canonicalize_name, providers.get(module, [module])))
    ]


def test_every_dependency_has_a_lowest_version():
    operators = {each.name: {bound.operator for bound in each.specifier} for each in REQUIREMENTS}
    assert not [name for name, found in operators.items() if ">=" not in found]
