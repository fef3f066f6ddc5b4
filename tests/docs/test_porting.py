"""Each source in docs/porting.md gives the record shown, from the answer shown."""

import json
import re
import tomllib
from pathlib import Path

import pytest

TEXT = (Path(__file__).parents[2] / "docs/porting.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("heading", ["An API", "A feed"])
def test_a_ported_scraper_gives_the_record_shown(project, site, heading):
    section = TEXT.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    _, answer, config, record = re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)
    (source,) = tomllib.loads(config)["sources"]
    project.write(source | {"url": site.serve("/data", answer)})
    assert project.lines("check")[0]["outcome"] == "ok"
    assert project.records(source["name"]) == [json.loads(record)]
