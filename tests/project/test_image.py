"""The commands that the Dockerfile and compose.yaml run, without Docker."""

import json
import re
import subprocess
import sys

import pytest
import yaml

from tests.support.client import Client, eventually
from tests.support.postgres import free_port
from tests.support.processes import ROOT


@pytest.fixture
def database_url(postgres_url):
    return postgres_url


def instruction(name):
    return json.loads(
        re.search(rf"^{name} [^\[]*(.*)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)[1]
    )


def test_the_services_start_pass_the_health_check_and_finish_a_run(
    spawn, operator, simulator, database_url, tmp_path
):
    services = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
    settings = {
        "database_url": database_url,
        "secret_keys": operator("secrets", "new-key"),
        "server_key_projects": "default",
    }
    token, ports = operator("token", "create"), {"api": free_port(), "worker": free_port()}
    assert instruction("ENTRYPOINT") == ["skillgrid"]
    assert set(instruction("CMD")) <= set(services["api"]["command"])
    for name, port in ports.items():
        # Each container has a port 8000, and a data folder, of its own.
        spawn(*services[name]["command"], "--port", str(port), data_dir=tmp_path / name, **settings)

    for port in ports.values():
        check = [
            sys.executable,
            *(part.replace("8000", str(port)) for part in instruction("HEALTHCHECK")[1:]),
        ]
        eventually(
            lambda check=check: subprocess.run(check, capture_output=True).returncode == 0, 90
        )
    with Client(
        f"http://127.0.0.1:{ports['api']}", headers={"Authorization": f"Bearer {token}"}
    ) as api:
        assert api.run()["report"]["result"] == "passed"
