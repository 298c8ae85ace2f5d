"""What lint says that each program does with a skill, held against the pinned program."""

import asyncio
import json
import re
from html import unescape
from itertools import product

import pytest

from skillgrid.attempts.clients.claude_code_catalog import BUILT_IN_SIZES
from skillgrid.attempts.programs import PROGRAMS
from skillgrid.attempts.programs.runner import ProgramRunner, Setting, workspace_to_look_in
from skillgrid.attempts.workspace.bubblewrap import SandboxLimits
from skillgrid.formats.lint import lint
from skillgrid.formats.skill import open_skill
from skillgrid.kit.text import one_line
from skillgrid.llm.messages import Reply, text_of
from tests.support.altered_skills import ALTERED, BODY, UNALTERED, described, files_of
from tests.support.programs import OWN_MODELS

ON_LOADING = {
    "argument_placeholder",
    "placeholder_lookalike",
    "program_variable",
    "inline_command",
    "command_lookalike",
    "file_mention",
    "body_cut",
}
ATTACHED = "The project's own notes."
DESCRIPTIONS = [
    "Use when: it floods",
    "'It''s: high'",
    "`tides` first",
    "|\n  One\n  two: 2",
    "a\n b",
]
MORE = [
    "",
    "argument-hint: [a] [b]",
    "author: @me",
    'tags:\n  - "a\n  b"',
    "a: >\n  x\n y",
    "stray",
]
MIXED = {
    f"mix-{number}": files_of(f"mix-{number}", described(description, more).replace("\n", end))
    for number, (description, more, end) in enumerate(product(DESCRIPTIONS, MORE, ["\n", "\r\n"]))
}
FILES = {name: each.files for name, each in ALTERED.items()} | UNALTERED | MIXED
TO_LOAD = [
    *(name for name, each in ALTERED.items() if each.code in ON_LOADING),
    *(name for name, files in UNALTERED.items() if BODY.encode() not in files["SKILL.md"]),
]


def loading_call(program, name):
    tool, arguments = {
        "claude-code": ("Skill", {"skill": name, "args": "word " * 12}),
        "codex": ("exec_command", {"cmd": f"cat .agents/skills/{name}/SKILL.md"}),
        "gemini-cli": ("activate_skill", {"name": name}),
    }[program.name]
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return {"id": f"call-{name}", "type": "function", "function": function}


async def two_requests(program, executables):
    """Start it once. Return its first request, and the one after the model has loaded skills."""
    requests = []

    async def model(request):
        message = {"role": "assistant", "content": "Done."}
        if request.tools:
            requests.append(request)
            if len(requests) == 1:
                message["tool_calls"] = [loading_call(program, name) for name in TO_LOAD]
        return Reply(message=message, finish="complete")

    top = program.skill_location.folder
    files = {f"{top}/{name}/{path}": data for name in FILES for path, data in FILES[name].items()}
    workspace = workspace_to_look_in(files | {"notes.txt": ATTACHED.encode()})
    runner = ProgramRunner(executables, SandboxLimits(2**30, 256), 1, enabled=True)
    try:
        setting = Setting(program, OWN_MODELS[program.name], workspace, 8192, {})
        async with runner.start(setting, model, look=True) as session:
            await session.say("Hello.")
    finally:
        runner.close()
    return requests


def listing_by_lint(program, findings):
    effects = {each.programs[program.name] for each in findings if each.code not in ON_LOADING}
    if effects & {"skipped", "hidden"}:
        return "absent"
    # Codex shows no descriptions, so only whether it lists a skill can be seen.
    return "altered" if effects & {"misread", "cut"} and program.name != "codex" else "whole"


def real_listing(program, skill, catalog):
    if (shown := catalog.shown_of(skill)) is None:
        return "absent"
    if program.name == "claude-code" and len(shown.replace("\n", "")) == BUILT_IN_SIZES.get(
        skill.name
    ):
        return "absent"  # The entry is the built-in skill's.
    meant = skill.description
    # Of these, Skillgrid itself may not read what the author meant.
    if not skill.document.has_frontmatter or skill.name in ("comment", "tagged"):
        meant = "".join(re.findall(r"(?m)^description: (.*)", skill.text))
    if program.name == "claude-code" and (more := skill.document.text("when_to_use")):
        meant += f" - {more}"
    is_whole = one_line(unescape(shown)) == one_line(meant)
    return "whole" if is_whole or program.name == "codex" else "altered"


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_program_does_what_lint_says_and_nothing_else(pinned_programs, name):
    program = PROGRAMS[name]
    skills = {folder: open_skill(files, folder) for folder, files in FILES.items()}
    findings = {key: [f for f in lint(skills[key]) if name in f.programs] for key in skills}

    executables = {key: str(path) for key, path in pinned_programs.items()}
    first, second = asyncio.run(two_requests(program, executables))

    catalog = program.catalog(map(text_of, first.messages))
    real = {(key, real_listing(program, skills[key], catalog)) for key in skills}
    assert real ^ {(key, listing_by_lint(program, findings[key])) for key in skills} == set()
    sent = "\n".join(map(text_of, second.messages))
    effects = {key: {each.programs[name] for each in findings[key]} for key in TO_LOAD}
    arrived = {key for key in TO_LOAD if f"{skills[key].body}\n" in sent}
    assert arrived == {k for k in TO_LOAD if not effects[k] & {"rewritten", "runs_command", "cut"}}
    assert (ATTACHED in sent) == any("attaches_file" in each for each in effects.values())
