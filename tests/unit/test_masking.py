"""A real program's loading of a skill is hidden from the judge, and its other work is not."""

import json

import pytest

from skillgrid.formats.skill import read_skill
from skillgrid.grading.masking import masked_result, only_loads
from skillgrid.llm.messages import ToolCall
from tests.support.samples import BODY, skill_md

SKILL = read_skill({"SKILL.md": skill_md().encode()})
PATH = "/workspace/.agents/skills/tea-timer/SKILL.md"
NUMBERED = "\n".join(f"{n}\t{line}" for n, line in enumerate(skill_md().splitlines(), 1))


def call(tool, **arguments):
    return ToolCall(id="call", name=tool, arguments=json.dumps(arguments))


def scripted(*commands):
    lines = (f"text(await tools.exec_command({{cmd: {json.dumps(each)}}}));" for each in commands)
    return call("exec", input="\n".join(lines))


def as_json(output):
    return json.dumps({"exit_code": 0, "output": output})


@pytest.mark.parametrize(
    ("loading", "result"),
    [
        (call("Read", file_path=PATH), NUMBERED),
        (call("exec_command", cmd=f"cat {PATH}"), skill_md()),
        (call("exec_command", cmd="cat SKILL.md", workdir=PATH.removesuffix("SKILL.md")), ""),
        (scripted(f"cat {PATH}"), as_json(skill_md())),
    ],
)
def test_a_call_that_only_loads_is_left_out(loading, result):
    assert only_loads(loading, result, SKILL)


@pytest.mark.parametrize(
    ("working", "result"),
    [
        (call("exec_command", cmd=f"cat {PATH}; date"), f"{skill_md()}Thursday"),
        (scripted(f"cat {PATH}", "date"), as_json(skill_md()) + as_json("Thursday")),
    ],
)
def test_a_call_that_also_works_is_shown_without_the_skill(working, result):
    masked = masked_result(working, result, SKILL)

    assert not only_loads(working, result, SKILL)
    assert ("Thursday" in masked, BODY in masked, "tea-timer" in masked) == (True, False, False)
