"""A run names its program wherever it is shown."""

import csv
import json
from io import BytesIO, StringIO
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

from skillgrid.attempts.programs.codex import Codex
from tests.support.samples import CLAUDE, probes, write_skill
from tests.support.scripts import dormant, script

TITLE = f"{CLAUDE} in codex {Codex.tested_version} (unsupported pair)"


def test_the_terminal_and_each_export_have_the_version_and_what_was_listed(
    api, simulator, skillgrid, tmp_path
):
    simulator.script = script(dormant)
    options = ["--program=codex", "--client=generic", "--kind=trigger", "--repeats=1"]

    ran = skillgrid("run", write_skill(tmp_path, probes(1)), "-m", CLAUDE, *options)

    [run] = api.items("/v1/runs")

    def export(name):
        return api.get(f"/v1/runs/{run['id']}/export", params={"format": name})

    assert [target["program"] for target in run["targets"]] == [None, "codex"]
    for words in (Codex.tested_version, "unsupported", "[name only]"):
        assert words in ran.stdout, ran.stdout
    for name in ("markdown", "table", "html"):
        assert TITLE in export(name).text
        assert "name only" in export(name).text
    rows = list(csv.DictReader(StringIO(export("csv").text)))
    columns = ("program", "program_version", "listed_as", "unsupported")
    assert [[row[name] for name in columns] for row in rows] == [
        ["", "", "whole", "False"],
        ["codex", Codex.tested_version, "name_only", "True"],
    ]
    suite = fromstring(export("junit").content).find("testsuite")
    assert (suite.find("properties/property").get("value"), suite.get("tests")) == (TITLE, "2")
    with ZipFile(BytesIO(export("bundle").content)) as bundle:
        files = {name.rpartition("/")[2]: bundle.read(name) for name in bundle.namelist()}
    assert json.loads(files["run.json"])["targets"][1]["program_version"] == Codex.tested_version
    assert json.loads(files["triggers-result.json"])["results"][1]["listed_as"] == "name_only"
