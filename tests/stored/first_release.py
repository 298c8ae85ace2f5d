"""Runs inside the first release's code, and so may import nothing of today's.

Each line of standard input names a function here and its arguments. Each line of standard output
is what the function returned. One process serves them all, as the imports take seconds.
"""

import asyncio
import json
import sys
import traceback
from contextlib import chdir

from typer.main import get_command
from typer.testing import CliRunner

import skillgrid
from skillgrid.cli.main import app
from skillgrid.client import AsyncClient, Client, CostConfirmationRequired, Job, Problem, Run


def source():
    return skillgrid.__file__


def command(folder, arguments):
    with chdir(folder):
        ran = CliRunner().invoke(app, arguments)
    return {"exit_code": ran.exit_code, "stdout": ran.stdout, "output": ran.output}


def start(url, request):
    """Price a run, start it, and read all of it."""
    with Client(url) as client:
        estimate = client.create_estimate(request)
        run = client.create_run(request, idempotency_key=request["metadata"]["key"])
        assert client.create_run(request, idempotency_key=request["metadata"]["key"]).id == run.id
    return read(url, run.id) | {"estimated_trials": estimate.trials}


def read(url, run_id):
    with Client(url) as client:
        events = [event.type for event in client.follow(run_id)]
        run = client.wait(run_id)
        trials = [client.get_trial(trial.id) for trial in client.list_trials(run_id)]
        return {
            "id": run.id,
            "kind": run.kind,
            "status": run.status,
            "result": run.report and run.report.result,
            "events": events,
            "cells": len(client.list_cells(run_id)),
            "trials": [trial.outcome for trial in trials],
            "faults": [trial.error.code for trial in trials if trial.error],
        }


def start_and_cancel(url, request):
    async def both():
        async with AsyncClient(url) as client:
            run = await client.create_run(request)
            await client.cancel_run(run.id)
            return (await client.wait(run.id)).status

    return asyncio.run(both())


def refusal(url, request):
    with Client(url) as client:
        try:
            client.create_run(request)
        except CostConfirmationRequired as gate:
            return [gate.status, gate.code, gate.estimate.trials]
        except Problem as problem:
            return [problem.status, problem.code]


def list_runs(url):
    with Client(url) as client:
        return [run.id for run in client.items("/v1/runs", Run)]


def list_jobs(url):
    with Client(url) as client:
        return [job.type for job in client.items("/v1/jobs", Job)]


def main():
    built = get_command(app)
    sys.modules["typer.testing"]._get_command = lambda _app: built
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        try:
            answer = {"returned": globals()[name](*arguments)}
        except Exception:
            answer = {"raised": traceback.format_exc()}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
