"""Commands that make one target call and one judge call for each case: ours, and others'."""

import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.speed.rig import EXPECTATION, INSTRUCTIONS, JUDGE, TARGET, Workload
from tests.support.processes import COMMAND

BARE_LOOP = "Bare LiteLLM loop"
PROMPTFOO = "promptfoo"
INSPECT = "Inspect AI"

Tool = Callable[[Path, Workload], list[str]]
"""Writes a tool's files into a folder, and returns the command to run there."""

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

_BARE_LOOP = """
import asyncio, os
os.environ["LITELLM_OFFLINE_MODE"] = "true"
import litellm

async def ask(model, system, user):
    messages = [dict(role="system", content=system), dict(role="user", content=user)]
    reply = await litellm.acompletion("openai/" + model, messages, num_retries=0)
    return reply.choices[0].message.content

async def work_through(prompts):
    for prompt in prompts:
        await ask({judge!r}, {expectation!r}, await ask({target!r}, {instructions!r}, prompt))

async def main():
    prompts = iter({prompts!r})
    await asyncio.gather(*(work_through(prompts) for _ in range({concurrency})))

asyncio.run(main())
"""


def installed() -> dict[str, Tool]:
    found: dict[str, Tool] = {BARE_LOOP: _bare_loop}
    for name, program, tool in (
        (PROMPTFOO, "promptfoo", _promptfoo),
        (INSPECT, "inspect", _inspect),
    ):
        if shutil.which(program):
            found[name] = tool
        else:
            note = f"{name} is left out, of the targets too: `{program}` is not on the PATH."
            print(note, file=sys.stderr)
    return found


def skillgrid(folder: Path, workload: Workload) -> list[str]:
    request = workload.request()
    (folder / "tea-timer/evals").mkdir(parents=True, exist_ok=True)
    (folder / "tea-timer/SKILL.md").write_text(request["skill"]["content"])
    (folder / "tea-timer/evals/evals.json").write_text(json.dumps(request["cases"]))
    models = f"--model openai/{TARGET} --judge openai/{JUDGE}"
    limits = f"--concurrency {workload.concurrency} --budget 1000 --yes"
    return [*COMMAND, *f"run tea-timer --kind regression {models} {limits}".split()]


def _bare_loop(folder: Path, workload: Workload) -> list[str]:
    (folder / "loop.py").write_text(_filled(_BARE_LOOP, workload))
    return [sys.executable, "loop.py"]


def _promptfoo(folder: Path, workload: Workload) -> list[str]:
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
    (folder / "config.json").write_text(json.dumps(config))
    options = f"--max-concurrency {workload.concurrency} --no-cache --no-table --no-progress-bar"
    return f"promptfoo eval --config config.json --no-share {options}".split()


def _inspect(folder: Path, workload: Workload) -> list[str]:
    (folder / "task.py").write_text(_filled(_INSPECT_TASK, workload))
    # `openai-api` is its provider for the chat format, which the others speak too.
    models = f"--model openai-api/openai/{TARGET} --model-role grader=openai-api/openai/{JUDGE}"
    limits = f"--max-connections {workload.concurrency} --max-samples {workload.concurrency}"
    return f"inspect eval task.py {models} {limits} --display none".split()


def _filled(script: str, workload: Workload) -> str:
    return script.format(
        prompts=workload.prompts,
        concurrency=workload.concurrency,
        instructions=INSTRUCTIONS,
        expectation=EXPECTATION,
        target=TARGET,
        judge=JUDGE,
    )
