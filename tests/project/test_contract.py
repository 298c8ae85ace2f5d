"""Generated requests get no 5xx, and no reply outside the OpenAPI document."""

import subprocess
import sys

import pytest

from skillgrid.server.process import background_server
from skillgrid.settings import Settings
from tests.support.client import Client
from tests.support.samples import run_request

# It builds millions of strategies, and the garbage collector would walk them again and again.
SCHEMATHESIS = (
    "import gc, runpy; gc.set_threshold(1_000_000);"
    " runpy.run_module('schemathesis.cli', run_name='__main__')"
)


@pytest.fixture
def database_url(migrated_postgres_url):
    """Postgres, which refuses text and numbers that SQLite would take."""
    return migrated_postgres_url


def test_schemathesis_finds_nothing(serve, simulator, receiver, database_url, tmp_path):
    with background_server(Settings(database_url=database_url)) as url, Client(url) as api:
        webhook = api.ok("POST", "/v1/webhooks", json={"url": receiver.url})
        run = api.run()
        batch = {"runs": [run_request()]}
        schedule = {"cron": "0 3 * * *", "batch": batch, "budget_usd": 1, "paused": True}
        real_ids = {
            "run_id": run["id"],
            "skill_id": run["skill_id"],
            "trial_id": api.trials(run)[0]["id"],
            "suite_id": api.ok("POST", f"/v1/skills/{run['skill_id']}/suites", json={"name": "s"})[
                "id"
            ],
            "webhook_id": webhook["id"],
            "batch_id": api.batch(**batch)["id"],
            "schedule_id": api.ok("POST", "/v1/schedules", json=schedule)["id"],
        }
    # With no worker, no generated URL is ever called.
    url = str(serve(worker=False).base_url).rstrip("/")
    config = tmp_path / "schemathesis.toml"
    config.write_text(
        "".join(
            f'[dictionaries.{name}]\nvalues = ["{value}"]\n' for name, value in real_ids.items()
        )
        + "[parameters]\n"
        + "".join(
            f'"path.{name}" = {{dictionary = "{name}", probability = 0.7}}\n' for name in real_ids
        )
    )
    conformance = ("status_code", "content_type", "response_schema")
    checks = ",".join(["not_a_server_error", *(f"{name}_conformance" for name in conformance)])

    ran = subprocess.run(
        [
            *(sys.executable, "-c", SCHEMATHESIS, "--config-file", config, "run"),
            *(f"{url}/openapi.json", "--checks", checks, "--phases", "examples,fuzzing"),
            *("--seed", "1", "--max-examples", "3", "--suppress-health-check", "all"),
            # A stream stays open for as long as its run is queued.
            *("--exclude-path-regex", "/events$"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )

    assert ran.returncode == 0, ran.stdout + ran.stderr
