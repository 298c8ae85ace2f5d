import json

import pytest
from typer.testing import CliRunner

from skillgrid.cli.main import app
from skillgrid.kit.logs import configure_logs
from tests.support.samples import probes, skill_md


@pytest.fixture
def skillgrid(simulator):
    yield lambda *arguments: CliRunner().invoke(app, list(map(str, arguments)))
    configure_logs("warning")


@pytest.fixture
def skill_dir(tmp_path):
    folder = tmp_path / "tea-timer"
    (folder / "evals").mkdir(parents=True)
    (folder / "SKILL.md").write_text(skill_md())
    (folder / "evals/triggers.json").write_text(json.dumps(probes(2, 1)))
    return folder
