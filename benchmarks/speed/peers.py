"""Other ways to make one target call and one judge call for each case."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from benchmarks.speed.rig import EXPECTATION, INSTRUCTIONS, JUDGE, TARGET, Rig, Workload

BARE_LOOP = "Bare LiteLLM loop"
PROMPTFOO = "promptfoo"
INSPECT = "Inspect AI"
SAME_HANDLER = "Bare loop, with the handler that Skillgrid picks"

_INSPECT_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import model_graded_qa
from inspect_ai.solver import generate, system_message

@task
def tea():
    return Task(
        dataset=[Sample(input=prompt, target={expectation!r}) for prompt in {prompts!r}],
        solver=[system_message({instructions!r}), generate()],
        scorer=model_graded_qa(model_role="grader"),
    )
"""


def installed(rig: Rig, stack: ExitStack) -> dict[str, Callable[[Workload], object]]:
    # One process for every turn, so that it is as warm as a server.
    loop = stack.enter_context(ProcessPoolExecutor(1, get_context("spawn")))
    found: dict[str, Callable[[Workload], object]] = {
        BARE_LOOP: lambda workload: loop.submit(_bare_loop, workload, False).result(),
        SAME_HANDLER: lambda workload: loop.submit(_bare_loop, workload, True).result(),
    }
    for name, program, run in (
        (PROMPTFOO, "promptfoo", _promptfoo),
        (INSPECT, "inspect", _inspect),
    ):
        if shutil.which(program):
            found[name] = partial(run, rig)
        else:
            print(
                f"{name} is left out, of the targets too: `{program}` is not on the PATH.",
                file=sys.stderr,
            )
    return found


def _bare_loop(workload: Workload, own_handler: bool) -> None:
    os.environ["EXPERIMENTAL_OPENAI_BASE_LLM_HTTP_HANDLER"] = str(own_handler)
    os.environ["LITELLM_OFFLINE_MODE"] = "true"
    import litellm

    async def ask(model: str, system: str, user: str) -> str:
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        reply = await litellm.acompletion(f"openai/{model}", messages, num_retries=0)
        return str(reply.choices[0].message.content)

    async def work_through_prompts() -> None:
        for prompt in prompts:
            await ask(JUDGE, EXPECTATION, await ask(TARGET, INSTRUCTIONS, prompt))

    async def run_all() -> None:
        await asyncio.gather(*(work_through_prompts() for _ in range(workload.concurrency)))

    prompts = iter(workload.prompts)
    _RUNNER.run(run_all())


_RUNNER = asyncio.Runner()


def _promptfoo(rig: Rig, workload: Workload) -> None:
    messages = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": "{{q}}"}]
    config = {
        "prompts": [json.dumps(messages)],
        "providers": [f"openai:chat:{TARGET}"],
        "defaultTest": {
            "options": {"provider": f"openai:chat:{JUDGE}"},
            "assert": [{"type": "llm-rubric", "value": EXPECTATION}],
        },
        "tests": [{"vars": {"q": prompt}} for prompt in workload.prompts],
    }
    folder = rig.folder()
    (folder / "config.json").write_text(json.dumps(config))
    options = f"--max-concurrency {workload.concurrency} --no-cache --no-table --no-progress-bar"
    _run(rig, folder, f"promptfoo eval --config config.json --no-share {options}")


def _inspect(rig: Rig, workload: Workload) -> None:
    task = _INSPECT_TASK.format(
        prompts=workload.prompts, instructions=INSTRUCTIONS, expectation=EXPECTATION
    )
    folder = rig.folder()
    (folder / "task.py").write_text(task)
    # `openai-api` is its provider for the chat format, which the others speak too.
    models = f"--model openai-api/openai/{TARGET} --model-role grader=openai-api/openai/{JUDGE}"
    limits = f"--max-connections {workload.concurrency} --max-samples {workload.concurrency}"
    _run(rig, folder, f"inspect eval task.py {models} {limits} --display none")


def _run(rig: Rig, folder: Path, command: str) -> None:
    quiet = [f"PROMPTFOO_DISABLE_{each}" for each in ("TELEMETRY", "UPDATE", "REMOTE_GENERATION")]
    # The simulator as their proxy refuses whatever they might send elsewhere.
    proxy = dict.fromkeys(["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"], rig.url)
    proxy |= dict.fromkeys(["NO_PROXY", "no_proxy"], "127.0.0.1")
    variables = os.environ | dict.fromkeys(quiet, "1") | proxy | {"HOME": str(folder)}
    ran = subprocess.run(command.split(), cwd=folder, env=variables, capture_output=True, text=True)
    if ran.returncode:
        raise RuntimeError(f"{command} failed:\n{ran.stdout}{ran.stderr}")
