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
from unittest.mock import patch

from typer.testing import CliRunner

from skillgrid import __version__
from skillgrid.cli.main import app
from skillgrid.kit.logs import configure_logs
from skillgrid.server.process import background_server
from skillgrid.settings import Settings
from skillgrid.simulator.default_script import default_script
from skillgrid.simulator.exchange import Completion, Refusal
from skillgrid.simulator.server import Simulator
from skillgrid.storage.columns import Table
from tests.stored.names import public_names
from tests.support import postgres
from tests.support.client import Client, eventually
from tests.support.processes import variables
from tests.support.receiver import Receiver
from tests.support.samples import (
    CLAUDE,
    GPT,
    JUDGE,
    KEYS,
    SECRET_KEY,
    check,
    price,
    probes,
    skill_md,
    varied_probes,
)
from tests.support.scripts import agent, dormant, script, shell, writes

SETTINGS = {"secret_keys": SECRET_KEY, "graduation_min_runs": 1, "drain_seconds": 0}
TASKS = [
    {"key": "judged", "prompt": "Steeping times for thé vert?", "checks": ["States the minutes"]},
    {"key": "matched", "prompt": "And oolong?", "checks": [check("regex", pattern="(?i)minutes")]},
]


def make_runs(api, simulator):
    """Of every kind, and every ending."""
    skill = api.skill(skill_md(), **{"references/greens.md": "Sencha", "a.bin": {"base64": "AP8="}})
    rival = api.skill(skill_md("coffee", "Grinding coffee beans."))
    tasks = {"skill": None, "cases": None, "suite_id": api.suite(skill, TASKS, "tasks")["id"]}
    api.run(kind="trigger", cases=probes(1, 1), competitors=[rival["id"]], repeats=1)
    api.run(**tasks, kind="lift")
    git = {"commit": "abc1234", "branch": "main", "on_default_branch": True}
    api.run(**tasks, kind="conformance", git=git)
    decision = {"case_keys": ["matched"], "approver": "maintainers"}
    api.ok("POST", f"/v1/suites/{tasks['suite_id']}/graduate", json=decision)
    passed = api.run(**tasks, kind="regression", metadata={"ticket": 7})
    api.ok("POST", f"/v1/trials/{api.trials(passed)[0]['id']}/review", json={"outcome": "failed"})
    api.wait(api.ok("POST", f"/v1/runs/{passed['id']}/regrade", json={"apply_reviews": True}))

    simulator.script = script(dormant)
    failed = api.run(**tasks, kind="regression", fail_on="regression")
    api.job("/v1/comparisons/confirm", base=passed["id"], head=failed["id"])
    simulator.script = script(agent(writes("brief.md", "80 °C")))
    api.work(
        check("file_contains", "brief.md", text="80"),
        workspace={"shell": False},
        setup={"notes.md": "Sencha"},
    )
    simulator.script = script(judge=Refusal(401))
    unjudged = api.run(models=[CLAUDE, {"model": GPT, "client": "codex", "temperature": 1}])
    simulator.script = script()
    api.wait(api.ok("POST", f"/v1/runs/{unjudged['id']}/retry", headers={"Idempotency-Key": "k"}))
    with patch("skillgrid.execution.lanes.with_shell", side_effect=RuntimeError("On purpose")):
        api.run()
    api.run(cases=probes(2), max_calls=2, concurrency=1)
    simulator.script = script(delay_seconds=60)
    api.ok("POST", f"/v1/runs/{(slow := api.start())['id']}/cancel")
    api.wait(slow)
    simulator.script = default_script
    return skill


def make_jobs(api, skill):
    suite = api.suite(skill)
    api.job(f"/v1/suites/{suite['id']}/generate", trigger_probes=2, non_trigger_probes=1)
    missed = [{"prompt": "My sencha is bitter", "should_trigger": True}]
    improved = api.job(f"/v1/runs/{api.run(cases=missed)['id']}/improve")
    api.ok("POST", f"/v1/jobs/{improved['id']}/apply")
    api.wait(api.ok("POST", f"/v1/jobs/{improved['id']}/verify"))
    varied = api.suite(skill, varied_probes(), "varied")
    api.job(f"/v1/suites/{varied['id']}/optimize", models=[GPT], rounds=1, candidates=1, repeats=1)
    api.job("/v1/judges/check", model=JUDGE, half="tuning")
    api.job("/v1/doctor", models=[GPT])


def replies(api):
    """What the API says of everything that is stored, by path."""
    said = {}

    def items(path):
        said[path] = api.ok("GET", path)
        assert said[path]["next_cursor"] is None, path
        return said[path]["items"]

    def note(*paths):
        said.update({path: api.ok("GET", path) for path in paths})

    runs = list(items("/v1/runs"))
    for job in [*items("/v1/jobs"), *items("/v1/jobs?type=doctor")]:
        runs += items(f"/v1/runs?job_id={job['id']}")
        items(f"/v1/jobs/{job['id']}/trials")
    for run in (run for run in runs if run["finished_at"]):
        note(*(f"/v1/runs/{run['id']}/{part}" for part in ("cases", "cells")))
        note(*(f"/v1/trials/{trial['id']}" for trial in items(f"/v1/runs/{run['id']}/trials")[:2]))
    for skill in items("/v1/skills"):
        path = f"/v1/skills/{skill['id']}"
        note(*(f"{path}/versions/{each['version']}" for each in items(f"{path}/versions")))
        for suite in items(f"{path}/suites"):
            note(f"/v1/suites/{suite['id']}", f"/v1/suites/{suite['id']}/history")
    note(*(f"/v1/webhooks/{webhook['id']}/deliveries" for webhook in items("/v1/webhooks")))
    note("/v1/audit", "/v1/judges", "/v1/connections/lab")
    return said


def fill(simulator, receiver, **where):
    simulator.script, settings = default_script, Settings(**where, **SETTINGS)
    with background_server(settings) as url, Client(url) as api:
        webhook = api.ok("POST", "/v1/webhooks", json={"url": receiver.url})
        lab = {"name": "lab", "base_url": simulator.url, "api_key": "a-stored-key"}
        api.ok(
            "POST", "/v1/connections", json=lab | {"models": [{"name": "m", "price": price(1, 2)}]}
        )
        make_jobs(api, make_runs(api, simulator))
        deliveries = f"/v1/webhooks/{webhook['id']}/deliveries"
        eventually(lambda: not api.items(deliveries, status="pending"))
        # Its port will be anyone's by the time that this is opened.
        api.ok("PATCH", f"/v1/webhooks/{webhook['id']}", json={"enabled": False})
        # One run is left halfway: its answer is bought, and its verdict is not.
        simulator.script = script(agent(shell("echo 80 > brief.md")), Completion(delay_seconds=60))
        halfway = api.start(kind="artifact", cases=TASKS[:1])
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
        dump = [binaries / "pg_dump", "--no-owner", "--exclude-table-data=pgqueuer_log", dumped]
        files["postgres.sql"] = subprocess.check_output(dump)
    folder.mkdir()
    for name, content in files.items():
        (folder / f"{name}.xz").write_bytes(lzma.compress(content))


if __name__ == "__main__":
    main()
