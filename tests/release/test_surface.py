"""Everything in surface.json and every_key.toml is still offered. Additions are allowed."""

import json
import shutil
from pathlib import Path

import pytest
import trustme

from tests.release import survey
from tests.support.receiver import Receiver

HERE = Path(__file__).parent
RELEASED = json.loads((HERE / "surface.json").read_text())


def lost(**offered):
    return [
        entry for part, found in offered.items() for entry in RELEASED[part] if entry not in found
    ]


def test_every_command_flag_and_choice_is_still_offered(project):
    assert lost(commands=survey.commands(project)) == []


def test_every_config_key_is_still_accepted(project):
    pytest.importorskip("playwright", reason="`render` needs it")
    shutil.copy(HERE / "every_key.toml", project.config)
    trustme.CA().cert_pem.write_to_path(project.folder / "ca.pem")
    (project.folder / "examples.txt").write_text("Tea\nCoffee\n")
    (project.folder / "urls.txt").write_text("http://shop.test/prices.xlsx\n")
    result = project.run("validate")
    assert result.exit_code == 0, result.output


def test_the_commands_still_print_every_json_key(project):
    with Receiver() as receiver:
        assert lost(lines=survey.lines(project, receiver)) == []


def test_the_daemon_still_serves_every_route_answer_key_and_metric(project):
    with Receiver() as receiver:
        assert lost(**survey.served(project, receiver)) == []


def test_the_python_interface_keeps_its_names_signatures_and_fields():
    assert lost(python=survey.python()) == []
