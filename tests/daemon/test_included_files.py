import asyncio
from types import SimpleNamespace

import tomlkit

from sentinel.daemon.config_reload import Reloader
from sentinel.service.workspace import open_workspace


def test_a_reload_takes_an_included_file_that_appears_and_one_that_is_mended(project):
    file = project.folder / "more" / "a.toml"
    file.parent.mkdir()
    project.write(project.source(), include=["more/*.toml"])
    with open_workspace(project.config) as workspace:
        reloader = Reloader(workspace, SimpleNamespace(pending=False), applies=True)
        file.write_text(tomlkit.dumps({"sources": [project.source("first")]}))
        project.run("status")
        file.write_text("[[sources]")
        asyncio.run(reloader.follow())
        assert not reloader.successful and list(workspace.config.sources) == ["books"]
        file.write_text(tomlkit.dumps({"sources": [project.source("second")]}))
        asyncio.run(reloader.follow())
        assert reloader.successful and list(workspace.config.sources) == ["books", "second"]
