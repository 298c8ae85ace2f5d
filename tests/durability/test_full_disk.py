"""A disk that is really full: a small tmpfs, which takes the right to mount one."""

import asyncio
import shutil
import tempfile
from contextlib import ExitStack
from secrets import token_hex
from threading import Lock

import pytest

from skillgrid.simulator.exchange import Completion
from skillgrid.storage.database import Database
from skillgrid.storage.starting_room import make_room_to_start
from tests.support.client import problem
from tests.support.samples import GPT, check, skill_md, varied_probes
from tests.support.scripts import agent, script, shell
from tests.support.skipping import skip_unless_in_ci
from tests.support.small_disk import CannotMount, SmallDisk

CASES = [{"prompt": f"Tea {n}", "checks": [check("contains", text="tea")]} for n in range(8)]
RUN = {"kind": "artifact", "workspace": False, "cases": CASES, "concurrency": 2, "budget_usd": 50}


@pytest.fixture
def disk():
    with ExitStack() as stack:
        try:
            yield stack.enter_context(SmallDisk.mounted(megabytes=40))
        except CannotMount:
            skip_unless_in_ci("This user may not mount a tmpfs.")


@pytest.fixture
def on_the_disk(request, disk, database):
    """The settings of a server whose database is on the disk."""
    if database == "sqlite":
        shutil.copytree(request.getfixturevalue("migrated_folder"), disk.folder / "data")
        yield {"data_dir": disk.folder / "data"}
        return
    cluster, migrated = map(request.getfixturevalue, ("cluster", "migrated_database"))
    with cluster.tablespace_in(disk.folder / "tables") as tablespace:
        url = cluster.new_database(like=migrated, tablespace=tablespace)
        yield {"database_url": url}
        cluster.drop_database(url)


def long_answer(_call):
    return Completion(f"tea {token_hex(40_000)}", output_tokens=100)


def filling_at_call(number, disk, simulator):
    once = Lock()

    def answer(call):
        if len(simulator.calls) >= number and once.acquire(blocking=False):
            disk.fill()
        return long_answer(call)

    return script(target=answer)


@pytest.mark.both_databases
def test_a_run_ends_with_the_cause_and_goes_on_once_there_is_room(
    disk, on_the_disk, serve, simulator
):
    api = serve(drain_seconds=5, **on_the_disk)
    earlier, to_delete = (api.run(**RUN | {"cases": CASES[:1]}) for _ in range(2))
    earlier_trials = api.trials(earlier)
    simulator.calls.clear()
    simulator.ledger.clear()
    simulator.script = filling_at_call(3, disk, simulator)

    *_, last = api.follow(started := api.start(**RUN))

    run = api.now(started)
    assert (run["status"], run["report"]["result"]) == ("failed", "inconclusive")
    assert (run["error"]["code"], run["error"]["cause"]) == ("internal_error", "disk_full")
    assert "disk is full" in run["error"]["detail"]
    assert (last["type"], last["error"]) == ("run.finished", run["error"])
    assert run["spend"]["calls"] == len(simulator.calls) < len(CASES)
    assert run["spend"]["known_cost_usd"] == pytest.approx(simulator.ledger.total_usd)
    assert {trial["outcome"] for trial in api.trials(run)} <= {"passed", "ungraded"}
    assert api.trials(earlier) == earlier_trials

    assert "skillgrid prune" in problem(api.try_run(**RUN), 507, "disk_full")
    problem(api.post(f"/v1/runs/{run['id']}/retry"), 507, "disk_full")
    api.ok("DELETE", f"/v1/runs/{to_delete['id']}")
    everything = {"dry_run": False, "keep_events_days": 0, "keep_results_days": 0}
    pruned = api.ok("POST", "/v1/prune", json=everything)
    assert (pruned["events"]["count"] > 0, run["id"] in pruned["result_ids"]) == (True, False)

    disk.make_room()
    retried = api.wait(api.ok("POST", f"/v1/runs/{run['id']}/retry"))
    assert (retried["report"]["summary"], len(simulator.calls)) == ("8 of 8", len(CASES))


def test_a_run_ends_even_if_something_else_takes_all_the_room_that_is_freed(
    disk, on_the_disk, serve, simulator
):
    api, once = serve(**on_the_disk), Lock()
    with ExitStack() as filling:

        def answer(call):
            if once.acquire(blocking=False):
                filling.enter_context(disk.kept_full())
            return long_answer(call)

        simulator.script = script(target=answer)
        run = api.run(**RUN)

        assert run["error"]["cause"] == "disk_full"
        problem(api.try_run(**RUN), 507, "disk_full")
        api.ok("DELETE", f"/v1/runs/{run['id']}")


def test_a_job_and_its_step_end_with_the_cause(disk, on_the_disk, serve, simulator):
    api = serve(**on_the_disk)
    suite = api.suite(api.skill(skill_md()), varied_probes())
    simulator.script = filling_at_call(1, disk, simulator)

    job = api.job(f"/v1/suites/{suite['id']}/optimize", models=[GPT], repeats=1, budget_usd=500)

    ended = [job, *api.items("/v1/runs", job_id=job["id"])]
    assert [each["status"] for each in ended] == ["failed", "failed"]
    assert job["error"]["cause"] == "disk_full"
    assert job["spend"]["calls"] == len(simulator.calls)
    assert job["cost_usd"] == pytest.approx(simulator.ledger.total_usd)


def test_deleting_makes_room_on_a_disk_that_filled_while_no_server_ran(disk):
    async def has_room(*statements):
        make_room_to_start(disk.folder)
        database = Database(None, disk.folder)
        try:
            for statement in statements:
                async with database.write() as db:
                    await (await db.connection()).exec_driver_sql(statement)
            return await database.reserve.has_room()
        finally:
            await database.engine.dispose()

    assert asyncio.run(has_room("CREATE TABLE old AS SELECT randomblob(16000000)"))
    disk.fill()

    assert not asyncio.run(has_room("SELECT count(*) FROM old"))
    assert asyncio.run(has_room("DELETE FROM old"))


@pytest.mark.usefixtures("bubblewrap")
def test_commands_need_no_room_in_the_temporary_folder(disk, api, simulator, monkeypatch):
    disk.fill()
    monkeypatch.setattr(tempfile, "tempdir", str(disk.folder))
    simulator.script = script(target=agent(shell("cp in out")))

    trial = api.work(check("command", command="cmp in out"), case={"files": {"in": "tea"}})

    assert trial["outcome"] == "passed"
