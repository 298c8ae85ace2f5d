"""Times `lint` and `status` on a made-up repository: python -m benchmarks.folders [SKILLS]."""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.repository import write_repository
from benchmarks.speed.rig import Rig
from skillgrid.client import Client
from skillgrid.local.discovery import load_skills
from skillgrid.local.storing import store_all
from skillgrid.simulator.built_in import JUDGE, MODELS
from tests.support.processes import COMMAND, variables

_TARGET_SECONDS = 5
_TRIES = 5


def run_every_suite(api: Client, folder: Path) -> int:
    """Run each suite on two simulated models, and return how many runs that made."""
    imported = store_all(api, load_skills([folder]).skills)
    runs = [
        api.create_run(
            {
                "suite_id": suite.id,
                "kind": "regression" if suite.cases[0].checks else "trigger",
                "models": MODELS[:2],
                "judge": JUDGE,
                "repeats": 1,
                "diagnose": False,
            }
        )
        for skill in imported
        for suite in skill.suites
    ]
    for run in runs:
        api.wait(run.id)
    return len(runs)


def time_command(title: str, arguments: list[str], settings: dict[str, Any]) -> bool:
    """Print the medians of the whole command's times, and say whether it met the target."""
    # As after an install, the modules are compiled once.
    environment = os.environ | variables(**settings) | {"PYTHONDONTWRITEBYTECODE": ""}
    # A warm server would spare later tries the start, and outlive the benchmark.
    environment["SKILLGRID_WARM_SECONDS"] = "0"
    seconds, cpu_seconds = [], []
    for _ in range(_TRIES):
        started, cpu_before = time.perf_counter(), _cpu_seconds_of_children()
        subprocess.run([*COMMAND, *arguments], env=environment, check=True, capture_output=True)
        seconds.append(time.perf_counter() - started)
        cpu_seconds.append(_cpu_seconds_of_children() - cpu_before)
    met = median(seconds) < _TARGET_SECONDS
    figures = f"{median(seconds):5.2f} s, {median(cpu_seconds):5.2f} s of CPU"
    print(f"{title:<34}{figures}  {'met' if met else 'missed'}")
    return met


def _cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main(skills: int = 200) -> None:
    with Rig(repeats=1) as rig:
        folder, settings = rig.folder(), rig.new_database("SQLite")
        write_repository(folder, skills, near_duplicates=skills // 40)
        met = [time_command("lint", ["lint", str(folder)], settings)]
        with rig.server(settings | {"max_requests_per_minute": 100_000}) as server:
            print(f"{skills} skills, with {run_every_suite(server.client, folder)} runs stored")
            remote = ["--server", server.client.url]
            met.append(time_command("status --server", ["status", str(folder), *remote], settings))
            met.append(
                time_command("status --server, stored skills", ["status", *remote], settings)
            )
        met.append(time_command("status, with its own server", ["status", str(folder)], settings))
    sys.exit(not all(met))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
