import pytest
from typer.testing import CliRunner

from skillgrid.cli.main import app
from skillgrid.kit.logs import configure_logs
from tests.support.samples import probes, write_skill


@pytest.fixture
def skillgrid(simulator):
    """A function that runs a command.

    Each command starts a server of its own. With the `api` fixture it finds that one, and is
    quicker.
    """
    yield lambda *arguments: CliRunner().invoke(app, list(map(str, arguments)))
    configure_logs("warning")


@pytest.fixture
def skill_dir(tmp_path):
    return write_skill(tmp_path, probes(2, 1))
