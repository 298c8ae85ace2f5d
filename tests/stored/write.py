"""Writes this version's folder of stored data. Run it once for a release, and commit the folder."""

import json
import lzma
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from typer.testing import CliRunner

from skillgrid import __version__
from skillgrid.cli.main import app
from skillgrid.kit.logs import configure_logs
from skillgrid.server.process import background_server
from skillgrid.settings import Settings
from skillgrid.simulator.default_script import default_script
from skillgrid.simulator.exchange import Completion
from skillgrid.simulator.server import Simulator
from skillgrid.storage.columns import Table
from tests.stored import making
from tests.stored.names import public_names
from tests.support import postgres
from tests.support.client import Client, eventually
from tests.support.processes import variables
from tests.support.receiver import Receiver
from tests.support.samples import (
    KEYS,
    SECRET_KEY,
    price,
)
from tests.support.scripts import agent, script, shell

RUNS = "/v1/runs?all_values=true"
JOBS = "/v1/jobs?all_types=true&all_values=true"
SETTINGS = {
    "secret_keys": SECRET_KEY,
    "graduation_min_runs": 1,
    "drain_seconds": 0,
    "prune_interval_seconds": 0,
    "keep_journals_days": 1,
}


def replies(api):
    """What the API says of everything that is stored, by path."""
    said = {}

    def items(path):
        said[path] = api.ok("GET", path)
        return said[path]["items"]

    def note(*paths):
        said.update({path: api.ok("GET", path) for path in paths})

    runs = list(items(RUNS))
    for job in items(JOBS):
        # An experiment's steps are much alike, and each takes time to read back.
        runs += items(f"/v1/runs?job_id={job['id']}")[:1]
        items(f"/v1/jobs/{job['id']}/trials?limit=5")
    for run in (run for run in runs if run["finished_at"]):
        path = f"/v1/runs/{run['id']}"
        note(f"{path}/cases?limit=3", f"{path}/cells?limit=3")
        note(*(f"/v1/trials/{trial['id']}" for trial in items(f"{path}/trials?limit=3")[:1]))
    for skill in items("/v1/skills"):
        path = f"/v1/skills/{skill['id']}"
        note(*(f"{path}/versions/{each['version']}" for each in items(f"{path}/versions")))
        for suite in items(f"{path}/suites"):
            note(f"/v1/suites/{suite['id']}", f"/v1/suites/{suite['id']}/history")
    note(*(f"/v1/batches/{batch['id']}/retries" for batch in items("/v1/batches")))
    for schedule in items("/v1/schedules"):
        note(*(f"/v1/schedules/{schedule['id']}/{part}" for part in ("firings", "drift")))
    note(*(f"/v1/webhooks/{webhook['id']}/deliveries" for webhook in items("/v1/webhooks")))
    note("/v1/audit", "/v1/judges", "/v1/connections/lab")
    assert said[RUNS]["next_cursor"] is said[JOBS]["next_cursor"] is None
    return said


def fill(simulator, receiver, **where):
    simulator.script, settings = default_script, Settings(**where, **SETTINGS)
    with background_server(settings) as url, Client(url) as api:
        webhook = api.ok("POST", "/v1/webhooks", json={"url": receiver.url})
        lab = {"name": "lab", "base_url": simulator.url, "api_key": "a-stored-key"}
        api.ok(
            "POST", "/v1/connections", json=lab | {"models": [{"name": "m", "price": price(1, 2)}]}
        )
        making.make_everything(api, simulator)
        deliveries = f"/v1/webhooks/{webhook['id']}/deliveries"
        eventually(lambda: not api.items(deliveries, status="pending"))
        # Its port will be anyone's by the time that this is opened.
        api.ok("PATCH", f"/v1/webhooks/{webhook['id']}", json={"enabled": False})
        # One run is left halfway: its answer is bought, and its verdict is not.
        simulator.script = script(agent(shell("echo 80 > brief.md")), Completion(delay_seconds=60))
        halfway = api.start(kind="artifact", cases=making.TASKS[:1])
        eventually(lambda: [t for t in api.trials(halfway) if t["status"] == "answered"])
    token = CliRunner().invoke(app, ["token", "create"], env=variables(**where, **SETTINGS)).stdout
    headers = {"Authorization": f"Bearer {token.strip()}"}
    with background_server(settings, worker=False) as url, Client(url, headers=headers) as api:
        return {
            "headers": headers,
            "webhook": webhook,
            "halfway": halfway["id"],
            "replies": replies(api),
        }


def main():
    configure_logs("critical")
    if (folder := Path(__file__).with_name(__version__)).exists():
        sys.exit(f"{folder} has been released, and must stay as it is.")
    binaries, files = postgres.find_binaries(), {"names.json": json.dumps(public_names()).encode()}
    with (
        Simulator().running() as simulator,
        Receiver().running() as receiver,
        postgres.Cluster.running(binaries) as cluster,
        TemporaryDirectory() as data_dir,
    ):
        for name in list(os.environ):
            if name.endswith(("_API_KEY", "_BASE_URL")) or name.startswith("SKILLGRID_"):
                del os.environ[name]
        for provider, key in KEYS.items():
            os.environ[f"{provider.upper()}_API_KEY"] = key
            os.environ[f"{provider.upper()}_API_BASE"] = simulator.url
        for name, url in (("sqlite", None), ("postgres", dumped := cluster.new_database())):
            found = fill(simulator, receiver, data_dir=data_dir, database_url=url)
            files[f"{name}.json"] = json.dumps(found).encode()
        with closing(sqlite3.connect(Path(data_dir, "skillgrid.db"))) as database:
            database.execute("VACUUM")
            for table in Table.metadata.tables:
                assert database.execute(f"SELECT 1 FROM {table}").fetchone(), f"{table} is empty"
        files["sqlite.db"] = Path(data_dir, "skillgrid.db").read_bytes()
        # The queue's log has tracebacks, with this checkout's paths.
        dump = [binaries / "pg_dump", "--no-owner", "--exclude-table-data=pgqueuer_log"]
        dump += ["--exclude-table=disk_reserve", dumped]
        files["postgres.sql"] = subprocess.check_output(dump)
    folder.mkdir()
    for name, content in files.items():
        (folder / f"{name}.xz").write_bytes(lzma.compress(content))


if __name__ == "__main__":
    main()
