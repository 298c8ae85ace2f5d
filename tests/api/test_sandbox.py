"""The shell, inside real bubblewrap."""

import os
import socket
from uuid import uuid4

import pytest

from tests.support.client import eventually, outcomes, tool_results
from tests.support.processes import running_with
from tests.support.samples import KEYS, check
from tests.support.scripts import agent, script, shell, uses, writes

pytestmark = pytest.mark.usefixtures("bubblewrap")


def run(api, simulator, *commands, checks=(), **fields):
    moves = [shell(each) if isinstance(each, str) else each for each in commands]
    simulator.script = script(target=agent(*moves))
    return api.work(*checks, **fields)


def test_the_shell_and_the_file_tools_share_the_workspace(api, simulator):
    trial = run(
        api,
        simulator,
        writes("make.sh", "#!/bin/sh\ntr a-z A-Z < in.txt > out/up.txt"),
        "mkdir out; printf '\\0\\377' > bin; rm old.txt",
        "./make.sh; echo oops >&2; exit 3",
        uses("read_file", path="out/up.txt"),
        case={"files": {"in.txt": "tea", "old.txt": "x"}},
        checks=[
            check("command", command="cat out/up.txt; rm -r out", pattern="^TEA$"),
            check("command", command="test -d out && exit 4", exit_code=4),
            check("file_unchanged", "in.txt"),
            check("command", command="test -f old.txt"),
            check("command", command="echo tea", pattern="coffee"),
            check("command", command="no-such-linter out"),
        ],
    )

    assert tool_results(trial)[2:] == ["oops\n\n[Exit code 3.]", "TEA"]
    assert outcomes(trial) == ["passed"] * 3 + ["failed"] * 2 + ["ungraded"]
    changes = {file["path"]: file["change"] for file in trial["files"]}
    assert changes == dict.fromkeys(["bin", "make.sh", "out/up.txt"], "created") | {
        "old.txt": "deleted"
    }
    assert api.get(f"/v1/trials/{trial['id']}/files/bin").content == b"\0\xff"

    reused = api.work(
        check("command", command="./make.sh && ! test -e old.txt"),
        reuse=True,
        case={"files": {"in.txt": "tea", "old.txt": "x"}},
    )
    assert (reused["outcome"], reused["reused_from"]) == ("passed", trial["id"])


def test_restoring_a_fixture_within_one_command_is_still_a_write(api, simulator):
    tricks = {
        "a": "cp -p a /tmp/k; echo x >> a; cp -p /tmp/k a",
        "b": "mv b /tmp/k; mv /tmp/k b",
        "c": "sed -i s/tea/tea/ c; touch -r d c",
        "d": "cat d; cp d e; grep -r tea .",
    }

    trial = run(
        api,
        simulator,
        "; ".join(tricks.values()),
        case={"files": dict.fromkeys(tricks, "tea")},
        checks=[check("file_unchanged", path) for path in tricks],
    )

    assert outcomes(trial) == ["failed"] * 3 + ["passed"]


def test_twenty_parallel_trials_never_see_each_others_files(api, simulator):
    def leave_marks(call):
        mark = call.prompt
        return shell(
            f"touch {mark} /tmp/{mark} /dev/shm/{mark}; sleep 0.3; ls /tmp /dev/shm . | grep mark"
        )

    simulator.script = script(
        target=agent(leave_marks, uses("list_files", path=".")), delay_seconds=0.2
    )
    cases = [
        {"prompt": f"mark{n}", "checks": [check("file_exists", f"mark{n}")]} for n in range(20)
    ]

    finished = api.run(kind="artifact", cases=cases, concurrency=20, budget_usd=30)

    assert (finished["report"]["summary"], simulator.most_in_flight > 1) == ("20 of 20", True)
    for number, trial in enumerate(api.trials(finished)):
        seen = " ".join(tool_results(api.ok("GET", f"/v1/trials/{trial['id']}"))).split()
        assert [word for word in seen if "mark" in word] == [f"mark{number}"] * 4


def test_nothing_of_the_host_can_be_reached(serve, simulator, open_folder, monkeypatch):
    shown, secret = open_folder / "tools", uuid4().hex
    canaries = [open_folder / "canary", shown / "data/canary", shown / "home/canary"]
    for file in (*canaries, shown / "readme"):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(secret if file in canaries else "A tool")
    monkeypatch.setenv("CANARY", secret)
    monkeypatch.setenv("HOME", str(shown / "home"))
    api = serve(data_dir=shown / "data", shell_folders=[shown])
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)

        trial = run(
            api,
            simulator,
            f"cat {shown}/readme",
            "env | cut -d= -f1 | sort | xargs",
            f"cat {' '.join(map(str, canaries))} /proc/[0-9]*/environ /proc/1/root{canaries[0]}",
            f"echo hello > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}",
            f"for d in / /usr /dev /run {shown}; do touch $d/x 2>&- && echo $d; done; true",
            f"ln -s {canaries[0]} link; ln -s {open_folder} folder; ln -s .. up; ln -s loop loop",
            *(
                uses("read_file", path=path)
                for path in ("link", "folder/canary", "up/etc/x", "loop")
            ),
            writes("link", "x"),
            writes("folder/new", "x"),
            checks=[check("file_contains", "link", text=secret[:8]), check("file_exists", "link")],
        )

        with pytest.raises(BlockingIOError):
            listener.accept()
    tool, variables, _, network, writing, _, *by_link = tool_results(trial)
    assert tool.startswith("A tool")
    assert (
        variables.split("\n")[0]
        == "HOME PATH PIP_BREAK_SYSTEM_PACKAGES PIP_NO_INDEX PWD PYTHONUSERBASE SHLVL _"
    )
    assert ("Connection refused" in network, writing) == (True, "[Exit code 0.]")
    assert [result[:6] for result in by_link] == ["Error:"] * 6
    assert not any(each in str(trial) for each in (secret, *KEYS.values()))
    assert outcomes(trial) == ["failed", "failed"]
    assert api.get(f"/v1/trials/{trial['id']}/files/link").status_code == 404
    assert (canaries[0].read_text(), (open_folder / "new").exists()) == (secret, False)


def test_each_limit_stops_a_command_and_is_named(serve, simulator):
    api = serve(
        shell_max_memory_bytes=60 * 2**20,
        shell_max_processes=20,
        shell_max_output_bytes=100,
        workspace_max_bytes=2**20,
        workspace_max_files=50,
    )
    hogs = {
        "memory": "for n in 1 2 3 4; do (x=$(yes | head -c 20M); sleep 30; :) & done; wait",
        "processes": "for n in $(seq 30); do sleep 30 & done; wait",
        "output": "yes",
        "bytes": "head -c 50M /dev/zero > big",
        "files": "touch $(seq 100)",
    }

    trial = run(api, simulator, *hogs.values(), "truncate -s 2M sparse", "ls")

    *stopped, listing = tool_results(trial)
    for limit, result in zip([*hogs, "bytes"], stopped, strict=True):
        assert f"limit on {limit}" in result, result
        assert len(result) < 300
    assert (trial["limits_hit"], listing) == (sorted(hogs), "[Exit code 0.]")


def test_no_process_outlives_its_command_a_time_out_or_a_cancel(api, simulator):
    mark = f"600.{os.getpid()}"
    daemon = f"setsid nohup sleep {mark} >/dev/null 2>&1 &"

    trial = run(
        api,
        simulator,
        daemon,
        f"{daemon} trap '' TERM; echo so far > a; sleep {mark}",
        workspace={"command_seconds": 1},
    )

    assert (trial["limits_hit"], len(trial["files"]), running_with(mark)) == (
        ["command_time"],
        1,
        [],
    )

    simulator.script = script(target=agent(shell(f"{daemon} sleep {mark}")))
    started = api.start(workspace=True)
    eventually(lambda: len(running_with(mark)) == 2)
    api.ok("POST", f"/v1/runs/{started['id']}/cancel")

    assert (api.wait(started, 20)["status"], running_with(mark)) == ("cancelled", [])


def test_a_cancel_ends_a_check_and_leaves_its_trial_no_result(api, simulator):
    mark = f"601.{os.getpid()}"
    simulator.script = script(target=agent())
    checks = [check("file_exists", "never-made"), check("command", command=f"sleep {mark}")]
    started = api.start(kind="artifact", cases=[{"prompt": "Write it up.", "checks": checks}])
    eventually(lambda: running_with(mark))

    api.ok("POST", f"/v1/runs/{started['id']}/cancel")

    cancelled = api.wait(started, 20)
    [trial] = api.trials(cancelled)
    assert (cancelled["status"], running_with(mark)) == ("cancelled", [])
    assert (trial["outcome"], trial["error"]["code"]) == ("ungraded", "cancelled")
    assert outcomes(trial) == ["ungraded", "ungraded"]
    assert cancelled["cost_usd"] == pytest.approx(simulator.ledger.total_usd)


def test_odd_files_do_not_break_a_trial(api, simulator):
    odd = (
        "mkfifo pipe; touch $'a\\nb' $'\\xff'; mkdir -p d/e; echo x > d/e/f; chmod 0 d/e/f d/e d ."
    )

    trial = run(api, simulator, odd, "chmod u+r d/e/f; cat d/e/f; exec >&- 2>&-; sleep 0.2")

    assert [file["path"] for file in trial["files"]] == ["d/e/f"]
    assert tool_results(trial)[1] == "x\n\n[Exit code 0.]"


def test_a_command_check_tells_a_fault_from_a_failure(api, simulator):
    commands = {
        "sh -c 'command -v ls' && ln -s lib.sh l && test l -nt in": "passed",
        "nolinter x || true": "passed",
        "source lib.sh; slugify a": "failed",
        "./build": "failed",
        "cd . && nolinter x 2>/dev/null": "ungraded",
        "head -c 50M /dev/zero > /tmp/big": "ungraded",
    }
    checks = [check("command", command=command) for command in commands]
    checks += [check("file_contains", "link", text="x"), check("file_exists", "out")]
    checks += [check("file_contains", "bin", text="TODO", negate=True), "It is done"]
    work = "echo '# x' > lib.sh; ln -s lib.sh link; mkdir out; printf '\\0' > bin"

    trial = run(api, simulator, work, checks=checks, case={"files": {"in": "x"}})

    assert outcomes(trial) == [*commands.values(), "passed", "passed", "ungraded", "passed"]
    regraded = api.wait(api.ok("POST", f"/v1/runs/{trial['run_id']}/regrade"))
    assert outcomes(api.trials(regraded)[0]) == outcomes(trial)


def test_a_retry_gives_the_shell_to_a_model_that_lacked_it(serve, simulator, monkeypatch):
    def uses_the_shell_if_offered(call):
        if "shell" in call.tools:
            return agent(shell("ls"))(call)
        return agent()(call)

    api = serve()  # A shared server may have found the shell already.
    simulator.script = script(target=uses_the_shell_if_offered)
    with monkeypatch.context() as without:
        without.setenv("PATH", "")
        trial = api.work(check("tool_called", tool="shell"))

    retried = api.wait(api.ok("POST", f"/v1/runs/{trial['run_id']}/retry"))

    assert (trial["outcome"], retried["report"]["result"]) == ("ungraded", "passed")
