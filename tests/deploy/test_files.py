"""What can be checked of the unit and the Compose file without systemd or Docker running."""

import re
import subprocess
import sys
from pathlib import Path

import yaml
from click.testing import CliRunner

from sentinel.cli.main import main
from sentinel.config import load_config


def succeeds(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def test_the_unit_is_valid_and_hardened(deploy, program, tmp_path):
    analyze, unit = program("systemd-analyze"), tmp_path / "sentinel.service"
    written = (deploy / "systemd/sentinel.service").read_text()
    unit.write_text(written.replace("/opt/sentinel/bin", str(Path(sys.executable).parent)))
    # An unknown setting is only a warning.
    assert unit.name not in succeeds(analyze, "verify", unit).stderr
    succeeds(analyze, "security", "--offline=true", "--threshold=15", unit)


def test_the_parts_of_the_compose_file_fit_together(deploy, program, monkeypatch):
    folder = deploy / "compose"
    compose = yaml.safe_load((folder / "compose.yml").read_text())
    services = compose["services"]
    for service in services.values():
        for origin in (volume.split(":")[0] for volume in service["volumes"]):
            assert origin in compose["volumes"] or (folder / origin).exists()
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", ()))

    for variable in services["sentinel"]["environment"]:
        monkeypatch.setenv(variable, variable.lower())
    config = load_config(folder / "config/sentinel.toml")
    assert config.database == "postgresql://sentinel:postgres_password@postgres/sentinel"
    worker = services["worker"]["command"]
    assert CliRunner().invoke(main, [*worker, "--help"]).exit_code == 0

    succeeds(program("promtool"), "check", "config", "--syntax-only", folder / "prometheus.yml")
    daemons, workers = yaml.safe_load((folder / "prometheus.yml").read_text())["scrape_configs"]
    assert daemons["static_configs"] == [{"targets": [f"sentinel:{config.listen[1]}"]}]
    assert worker[-1].endswith(f":{workers['dns_sd_configs'][0]['port']}")


def test_the_documented_reload_signals_from_inside_through_an_init_that_passes_it_on(deploy):
    guide = (deploy.parent / "docs/operations.md").read_text()
    (service,) = re.findall(r"^docker compose exec (\w+) sh -c 'kill -HUP 1'", guide, re.MULTILINE)
    assert not re.search("^docker (compose )?kill", guide, re.MULTILINE)
    assert yaml.safe_load((deploy / "compose/compose.yml").read_text())["services"][service]["init"]
