"""Each imitation's first request, held against the pinned program's. A failure here is drift."""

import asyncio
import json
from dataclasses import replace
from random import Random

import pytest

from skillgrid.attempts.agent import Assignment, AttemptRules
from skillgrid.attempts.clients.claude_code_catalog import BUILT_IN_SIZES
from skillgrid.attempts.loop import AgentLoop
from skillgrid.attempts.offer import Offer
from skillgrid.attempts.programs import PROGRAMS
from skillgrid.attempts.programs.first_request import PROMPT, files_of, first_request
from skillgrid.attempts.programs.runner import ProgramRunner, workspace_to_look_in
from skillgrid.attempts.simulated_user import UserRules
from skillgrid.attempts.workspace.bubblewrap import SandboxLimits
from skillgrid.cases.case import Case
from skillgrid.formats.packages import Packages
from skillgrid.formats.skill import read_skill
from skillgrid.kit.terms import Arm
from skillgrid.llm.messages import text_of
from tests.support.samples import CLAUDE, GEMINI, GPT, skill_md

HAIKU = "anthropic/claude-haiku-4-5"
TARGETS = [("claude-code", CLAUDE), ("codex", GPT), ("gemini-cli", GEMINI)]
WORDS = """Use when the user wants to merge, split or check <html> reports & tables: tea, invoices,
    café menus, 漢字 forms, "quoted" text""".split()  # noqa: SIM905
# The real tools that an imitation lacks in a workspace, and those that only the imitation offers.
TOOLS = {
    "claude-code": (
        "ListAgents ReportFindings ScheduleWakeup ToolSearch Workflow",
        "",
    ),
    # Codex has it too, but on this model only once tool_search has found it.
    "codex": ("list_agent_models tool_search view_image write_stdin", "spawn_agent"),
    "gemini-cli": (
        "enter_plan_mode glob list_background_processes read_background_output update_topic",
        "",
    ),
}
BODY = "# The title\n\nThe first paragraph.\n"
FRONTMATTERS = {
    "unclosed-quote": 'description: "Never closed\nlicense: [MIT',
    "stray-line": "description: Fine.\nno colon here",
    "mendable": "description: Fine.\nargument-hint: [a] [b]",
    "nested-colon": "description: Fine.\nmetadata:\n  a: b: c",
    "tabs": "description: Fine.\nmetadata:\n\ta: b",
    "metadata-text": "description: Fine.\nmetadata: text",
    "metadata-list": "description: Fine.\nmetadata:\n  - a",
    "metadata-empty": "description: Fine.\nmetadata:",
    "metadata-null": "description: Fine.\nmetadata: null",
    "metadata-inline": "description: Fine.\nmetadata: {a: b}",
    "metadata-mended": "description: Use when: it rains\nmetadata: {a: b}",
    "short-list": "description: Fine.\nmetadata:\n  short-description: [a]",
    "unquoted-colon": "description: Use when: it rains",
    "repeated-key": "description: One.\ndescription: Two.",
    "list": "description: [a, b]",
    "empty": "description:",
    "no-description": "license: MIT",
    "comment": "description: Before # after",
    "dashes": "description: Before --- after",
    "lines": "description: |\n  One\n  two   three",
    "over-the-cap": f"description: <b> {'long ' * 400}",
    "when-to-use": "description: Fine.\nwhen_to_use: For <b> tags.",
    "paths": "description: Fine.\npaths: '*.py'",
    "all-paths": "description: Fine.\npaths: ['**']",
    "for-users": "description: Fine.\ndisable-model-invocation: true",
}
MALFORMED = {
    **{name: f"---\nname: {name}\n{text}\n---\n{BODY}" for name, text in FRONTMATTERS.items()},
    "no-frontmatter": BODY,
    "no-name": f"---\ndescription: Fine.\n---\n{BODY}",
    "unclosed": f"---\nname: unclosed\ndescription: Fine.\n{BODY}",
    "blank-line": f"\n{skill_md('blank-line')}",
    "byte-order-mark": f"\ufeff{skill_md('byte-order-mark')}",
    "crlf": skill_md("crlf").replace("\n", "\r\n"),
    "cr": skill_md("cr").replace("\n", "\r"),
    "odd-name": skill_md("Odd Name/2!"),
    "namespaced": skill_md("plugin:tea.v2"),
    "capitals": skill_md("With_Capitals"),
    "long-name": skill_md("n" * 70),
    "code-review": skill_md("code-review"),
    "skill-creator": skill_md("skill-creator"),
}


@pytest.fixture
def real(pinned_programs, bubblewrap):
    def request_of(name, model, skills):
        async def look():
            paths = {name: str(path) for name, path in pinned_programs.items()}
            runner = ProgramRunner(paths, SandboxLimits(2**30, 256), 1, enabled=True)
            try:
                files = files_of(PROGRAMS[name], skills)
                return await first_request(runner, PROGRAMS[name], model, files)
            finally:
                runner.close()

        return asyncio.run(look())

    return request_of


def imitated(name, model, skills, **changed_limits):
    """Return the catalog and the tools in what the imitation would send."""
    program = PROGRAMS[name]
    limits = replace(program.imitation.limits, **changed_limits)
    assignment = Assignment(
        Case(prompt=PROMPT),
        Offer(skills[0], Arm.DISCOVER, skills[1:], model=model),
        AttemptRules(6, 8192, False, {}, UserRules(0, 0)),
        workspace_to_look_in({}).plan,
        {},
        Packages(),
    )
    request = AgentLoop(replace(program.imitation, limits=limits)).outline(assignment).first_request
    return program.catalog(map(text_of, request.messages)), [t["name"] for t in request.tools]


def listing(name, catalog, skills):
    """Return each entry in order. Of a built-in skill's description, only that there is one."""
    own = list(map(catalog.entry_of, skills))
    entries = [
        (entry.name, entry.description if entry in own else bool(entry.description))
        for entry in catalog.entries
    ]
    # Gemini CLI lists its own skills and then the user's, each as their files happen to be found.
    return sorted(entries[:2]) + sorted(entries[2:]) if name == "gemini-cli" else entries


def varied(how_many):
    chance = Random(how_many)
    skills = []
    for number in range(how_many):
        name = f"{chance.choice(['pdf', 'tea-timer', 'a-much-longer-name'])}-{number}"
        description = " ".join(chance.choices(WORDS, k=chance.choice([2, 10, 50, 150, 300])))
        skills.append(read_skill({"SKILL.md": skill_md(name, json.dumps(description)).encode()}))
    return skills


@pytest.mark.parametrize("how_many", [5, 60, 200])
@pytest.mark.parametrize(("name", "model"), [("claude-code", HAIKU), *TARGETS])
def test_the_same_skills_are_listed_and_cut(real, name, model, how_many):
    skills = varied(how_many)

    theirs = real(name, model, skills).catalog
    ours, _ = imitated(name, model, skills)

    assert all(map(theirs.entry_of, skills))
    assert listing(name, ours, skills) == listing(name, theirs, skills)


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("claude-code", "anthropic/claude-sonnet-4-6"),
        ("claude-code", "anthropic/claude-opus-5-6"),
        ("claude-code", GPT),
        ("codex", GPT),
        ("codex", "openai/gpt-6.1-sol"),
    ],
)
def test_the_budget_goes_by_the_model(real, name, model):
    skills = varied(700)

    theirs = real(name, model, skills).catalog
    ours, _ = imitated(name, model, skills)

    assert not all(map(theirs.shown_of, skills))
    assert listing(name, ours, skills) == listing(name, theirs, skills)


@pytest.mark.parametrize(("name", "model"), TARGETS)
def test_malformed_skills_meet_the_same_fate(real, name, model):
    skills = [read_skill({"SKILL.md": text.encode()}, key) for key, text in MALFORMED.items()]
    policy = {"agents/openai.yaml": b"policy:\n  allow_implicit_invocation: false\n"}
    skills.append(read_skill({"SKILL.md": skill_md("policy").encode(), **policy}))

    theirs = real(name, model, skills).catalog
    ours, _ = imitated(name, model, skills)

    assert listing(name, ours, skills) == listing(name, theirs, skills)


@pytest.mark.parametrize(("name", "model"), TARGETS)
def test_the_tools_differ_only_as_is_known(real, name, model):
    theirs = set(real(name, model, varied(5)).tools)
    ours = set(imitated(name, model, varied(5))[1])

    assert (" ".join(sorted(theirs - ours)), " ".join(sorted(ours - theirs))) == TOOLS[name]


def test_claude_codes_own_skills_take_the_room_that_is_set_aside(real):
    entries = real("claude-code", CLAUDE, varied(5)).catalog.entries[5:]

    sizes = {entry.name: len(entry.description.replace("\n", "")) for entry in entries}
    assert sizes == BUILT_IN_SIZES


@pytest.mark.parametrize(
    ("name", "model", "drift"),
    [
        ("claude-code", HAIKU, {"budget": lambda *_: 8100}),
        ("claude-code", CLAUDE, {"cap": 1535}),
        ("claude-code", CLAUDE, {"arrange": lambda entries: entries}),
        ("codex", GPT, {"budget": lambda *_: 2000}),
        ("gemini-cli", GEMINI, {"cap": 1024}),
    ],
)
def test_drift_would_show(real, name, model, drift):
    skills = varied(60)

    theirs = real(name, model, skills).catalog
    drifted, _ = imitated(name, model, skills, **drift)

    assert listing(name, drifted, skills) != listing(name, theirs, skills)
