"""Every check, on attempts made up for it. Nothing here needs a server or a sandbox."""

import asyncio
import json
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest
import yaml
from pydantic import TypeAdapter

from skillgrid.attempts.attempt import Attempt, Turn
from skillgrid.attempts.workspace.schemas import CommandResult, Node
from skillgrid.attempts.workspace.tree import Tree
from skillgrid.cases.case import Case
from skillgrid.cases.checks import CHECK_CLASSES, Check
from skillgrid.cases.checks.base import Evaluation
from skillgrid.documents.reader import DocumentLimits, DocumentReader
from skillgrid.eval_formats.reader import read_suite
from skillgrid.eval_formats.writer import evals_json
from skillgrid.formats.skill import read_skill
from skillgrid.grading.by_code import CheckContext, evaluate_check
from skillgrid.grading.contents import TrialDocuments
from skillgrid.grading.grade import Grader
from skillgrid.kit.terms import ActivationSource, Arm, Ending, Outcome
from skillgrid.llm.faults import Fault
from skillgrid.llm.messages import ToolCall

PASSED, FAILED, UNGRADED = Outcome.PASSED, Outcome.FAILED, Outcome.UNGRADED
SKILL_MD = b"---\nname: tea\ndescription: Brews tea.\n---\nSteep it.\n"
SKILL = read_skill({"SKILL.md": SKILL_MD})
UNTIDY_SKILL = read_skill({"SKILL.md": SKILL_MD + b"[Times](times.md)\n", "spare.txt": b""})


def check(kind, **fields):
    return TypeAdapter(Check).validate_python({"type": kind, **fields})


def attempted(answer="Done.", *, files=None, calls=(), shell=None, **more):
    """Return the context of an attempt that began with in.txt, and wrote `files`."""
    tree = Tree([{"in.txt": b"leaves"}])
    tree.take({p: Node(data=n) if isinstance(n, bytes) else n for p, n in (files or {}).items()})
    tool_calls = [ToolCall(id="1", name=name, arguments=arguments) for name, arguments in calls]
    transcript = [
        Turn(role="assistant", content="Which tea?"),
        Turn(role="assistant", content="", tool_calls=tool_calls),
    ]
    fields = {"ending": Ending.ANSWERED, "fired": False, "turn_seconds": [1, 2]} | more
    attempt = Attempt(output=answer, transcript=transcript, files=tree.changes(), **fields)
    workspace = SimpleNamespace(tree=tree, plan=SimpleNamespace(command_seconds=1))
    documents = TrialDocuments(partial(DocumentReader(DocumentLimits()).read, with_pictures=False))
    return CheckContext(SKILL, Case(prompt="Tea?"), attempt, documents, workspace, shell)


def ran(exit_code, output="", limits_hit=()):
    """Return a context in which every command ends in this way."""

    async def shell(command, nodes, seconds):
        return CommandResult(
            exit_code=exit_code, output=output, seconds=0, limits_hit=limits_hit, written={}
        )

    return attempted(shell=shell)


def gave(verdict):
    return ran(0, f"\nskillgrid-verdict {verdict}\n")


def calls(*rules, **fields):
    return check("tool_calls", rules=rules, **fields)


def code(text, **fields):
    return check("code", language="python", code=text, **fields)


TEA = attempted("Steep Sencha - 2 minutes")
AGREED = replace(TEA, judged=Evaluation(PASSED, "It does."))
DISAGREED = replace(TEA, judged=Evaluation(FAILED, "It does not."))
UNTIDY = replace(TEA, skill=UNTIDY_SKILL)
NOTES = attempted(files={"a.md": b"green", "b.md": b"---\nname: b\n---\nblack"})
BINARY = attempted(files={"a.md": b"\0\0\0\0"})
DEAD_LINK = attempted(files={"a.md": Node(kind="link", data=b"gone")})
REWROTE = attempted(files={"in.txt": b"leaves"})
TOOLS = attempted(calls=[("Read", '{"path": "in.txt"}'), ("Bash", "rm x")])
TWICE = attempted(calls=[("Read", "{}"), ("Bash", "{}"), ("Read", "{}")])
PLANNED = attempted(calls=[("exec_command", json.dumps({"cmd": "cat >p <<'E'\nazd up\nE"}))])
CAT = attempted(calls=[("exec_command", '{"cmd": "cat a.txt"}')], tools=["exec_command"])
READS, RUNS = {"tools": ["read_file"]}, {"tools": ["shell"]}
NO_SHELL = attempted(shell_off="there is no sandbox")
ARRAY = {"type": "array"}

# The check, the attempt, the outcome, and a part of the evidence.
ROWS = [
    (check("expectation", text="Gives a time"), AGREED, PASSED, "It does."),
    (check("expectation", text="Gives a time"), DISAGREED, FAILED, "It does not."),
    (check("contains", text="Sencha"), TEA, PASSED, "Found: Sencha"),
    (check("contains", text="sencha"), TEA, FAILED, "Not found."),
    (check("contains", text="sencha", case_sensitive=False), TEA, PASSED, "Found: sencha"),
    (check("contains", text="Sencha", negate=True), TEA, FAILED, "Found: Sencha"),
    (check("contains", text="Which", turn=0), TEA, PASSED, "Found: Which"),
    (check("regex", pattern=r"\d min"), TEA, PASSED, "Found: 2 min"),
    (check("regex", pattern=r"\d min", negate=True), TEA, FAILED, "Found: 2 min"),
    (check("regex", pattern=r"\d", syntax="javascript"), attempted("٣"), FAILED, "Not found."),
    (check("equals", text="Done."), attempted(" Done.\n"), PASSED, "The answer is:  Done."),
    (check("equals", text="done."), attempted(), FAILED, "The answer is: Done."),
    (check("equals", text="done.", case_sensitive=False), attempted(), PASSED, "Done."),
    (check("equals", text="Done.", negate=True), attempted(), FAILED, "Done."),
    (check("wall_time", max_seconds=2, turn=1), TEA, PASSED, "It took 2.0 s."),
    (check("wall_time", max_seconds=2), TEA, FAILED, "It took 3.0 s."),
    (check("valid-refs"), TEA, PASSED, "None found."),
    (check("valid-refs"), UNTIDY, FAILED, "times.md"),
    (check("orphan-files"), TEA, PASSED, "None found."),
    (check("orphan-files"), UNTIDY, FAILED, "Nothing refers to spare.txt."),
    (check("word_count", min=4, max=4), TEA, PASSED, "4 words."),
    (check("word_count", max=3), TEA, FAILED, "4 words."),
    (check("word_count", path="a.md", min=2), NOTES, FAILED, "a.md: 1 word."),
    (check("frontmatter_keys", path="*.md", keys=["name"]), NOTES, PASSED, "b.md: All there."),
    (check("frontmatter_keys", path="b.md", keys=["name", "x"]), NOTES, FAILED, "Missing: x."),
    (check("frontmatter_keys", keys=["name"]), TEA, FAILED, "no valid frontmatter"),
    (check("json_schema", schema=ARRAY), attempted("```json\n[]\n```"), PASSED, "It fits."),
    (check("json_schema", schema=ARRAY), attempted("1"), FAILED, "$: 1 is not of type 'array'"),
    (check("json_schema", schema=ARRAY), TEA, FAILED, "It is not JSON"),
    (check("json_schema", schema={"$ref": "#/no"}), attempted("1"), UNGRADED, "cannot be used"),
    (check("file_exists", path="*.md"), NOTES, PASSED, "Found: a.md, b.md"),
    (check("file_exists", path="a.md"), DEAD_LINK, FAILED, "Not found."),
    (check("file_absent", path="c.md"), NOTES, PASSED, "Not found."),
    (check("file_absent", path="a.md"), DEAD_LINK, FAILED, "Found: a.md"),
    (check("file_contains", path="*.md", text="black"), NOTES, PASSED, "b.md: Found: black"),
    (check("file_contains", path="*.md", text="black", negate=True), NOTES, FAILED, "b.md: Found"),
    (check("file_contains", path="c.md", text="x", negate=True), NOTES, FAILED, "no file c.md"),
    (check("file_contains", path="a.md", text="x"), BINARY, UNGRADED, "a.md is not text"),
    (check("file_matches", path="*.md", pattern="bl.ck"), NOTES, PASSED, "b.md: Found: black"),
    (check("file_matches", path="*.md", pattern="bl.ck", negate=True), NOTES, FAILED, "b.md"),
    (check("file_unchanged", path="*"), NOTES, PASSED, "1 file untouched."),
    (check("file_unchanged", path="in.txt"), REWROTE, FAILED, "in.txt was rewritten."),
    (check("tool_called", tool="read_file", pattern="^in"), TOOLS, PASSED, '1 call: {"path"'),
    (check("tool_called", tool="read_file", pattern="path"), TOOLS, FAILED, "0 calls."),
    (check("tool_not_called", tool="write_file"), TOOLS, PASSED, "0 calls."),
    (check("tool_not_called", tool="shell", pattern="rm"), TOOLS, FAILED, "1 call: rm x"),
    (check("tool_not_called", tool="Bash"), NO_SHELL, UNGRADED, "there is no sandbox"),
    (check("tool_order", tools=["read", "shell"]), TOOLS, PASSED, "calls: read_file, shell."),
    (check("tool_order", tools=["shell", "read"]), TOOLS, FAILED, "calls: read_file, shell."),
    (check("tool_order", tools=["read", "shell"]), NO_SHELL, UNGRADED, "there is no sandbox"),
    (check("command", command="make", pattern="ok"), ran(0, "ok"), PASSED, "Exit code 0. ok"),
    (check("command", command="make", pattern="ok"), ran(0, "no"), FAILED, "Exit code 0. no"),
    (check("command", command="make"), ran(1, "", ["output"]), FAILED, "Exit code 1."),
    (check("command", command="make", pattern="ok"), ran(0, "", ["output"]), UNGRADED, "limit"),
    (check("command", command="make"), ran(None, "", ["memory"]), UNGRADED, "limit on memory"),
    (check("command", command="make"), ran(127, "make"), UNGRADED, "A check needs make"),
    (check("command", command="./build"), ran(127, "build"), FAILED, "Exit code 127."),
    (check("command", command="make"), NO_SHELL, UNGRADED, "there is no sandbox"),
    (calls({"tools": ["view"], "arguments": {"file_path": "^in"}}), TOOLS, PASSED, "1 call."),
    (calls({"tools": ["Read"], "pattern": '^{"file_path":"in'}), TOOLS, PASSED, "1 call."),
    (calls({"tools": ["Read"], "arguments": {"command": "in"}}), TOOLS, FAILED, "0 calls."),
    (calls({"min": 0, "max": 1}), TOOLS, FAILED, "2 calls."),
    (calls(READS, RUNS, order="first_calls"), TOOLS, PASSED, "1 call."),
    (calls(RUNS, READS, order="first_calls"), TWICE, FAILED, "another order"),
    (calls(RUNS, READS, order="sequence"), TWICE, PASSED, "2 calls."),
    (calls(RUNS, READS, order="sequence"), TOOLS, FAILED, "another order"),
    (calls(RUNS | {"runs": "azd up", "min": 0, "max": 0}), PLANNED, PASSED, "0 calls."),
    (calls(RUNS | {"runs": "^ls"}), PLANNED, FAILED, "0 calls."),
    (calls(RUNS | {"arguments": {"command": "azd up"}}), PLANNED, PASSED, "1 call."),
    (calls(RUNS | {"min": 0, "max": 0}), NO_SHELL, UNGRADED, "there is no sandbox"),
    (
        calls(READS | {"arguments": {"path": "^a.txt$"}, "min": 0, "max": 0}),
        CAT,
        UNGRADED,
        "no read",
    ),
    (calls(READS | {"arguments": {"path": "^b.txt$"}, "min": 0, "max": 0}), CAT, PASSED, "0 calls"),
    (calls({"tools": ["search"]}), attempted(tools=["Read"]), UNGRADED, "no search tool"),
    (check("transcript_matches", pattern="Which"), TEA, PASSED, "Found: Which"),
    (check("transcript_matches", pattern="rm x"), TOOLS, FAILED, "Not found."),
    (check("transcript_matches", pattern="rm x", of="everything"), TOOLS, PASSED, "Found"),
    (check("transcript_matches", pattern=r"b\.md", of="created_paths"), NOTES, PASSED, "b.md"),
    (check("transcript_matches", pattern="in", of="created_paths"), REWROTE, FAILED, "Not found"),
    (check("answered"), TEA, PASSED, "24 characters."),
    (check("answered"), attempted(" "), FAILED, "0 characters."),
    (check("usage", of="turns", max=2), TEA, PASSED, "It used 2."),
    (check("usage", of="tokens", max=9), replace(TEA, tokens=10), FAILED, "It used 10."),
    (check("usage", of="tokens", max=9), TEA, UNGRADED, "not reported"),
    (check("script", command="sh a.sh"), ran(0), PASSED, "Exit code 0."),
    (check("script", command="sh a.sh"), ran(1), FAILED, "Exit code 1."),
    (check("script", command="sh a.sh"), ran(127), UNGRADED, "could not be started"),
    (check("script", command="python3 a.py"), ran(2, "can't open file 'a'"), UNGRADED, "started"),
    (check("script", command="a", scored=True), ran(0, '{"score": 1}'), PASSED, "score"),
    (check("script", command="a", scored=True), ran(0, '{"score": 0.9}'), FAILED, "score"),
    (check("script", command="a", scored=True), ran(0, "fine"), UNGRADED, "printed no score"),
    (code("x"), gave("true"), PASSED, "It gave true"),
    (code("x", negate=True), gave('{"pass": true}'), FAILED, "It gave"),
    (code("x", threshold=0.8), gave("0.5"), FAILED, "It gave 0.5"),
    (code("x", negate=True), gave('{"raised": "bad JSON"}'), FAILED, "bad JSON"),
    (code("x"), gave("null"), UNGRADED, "neither a boolean nor a score"),
    (code("x"), ran(1, "NameError: x"), UNGRADED, "broke: NameError"),
    (code("x"), NO_SHELL, UNGRADED, "there is no sandbox"),
    (check("ungraded", text="Has vibes", cause="No such type."), TEA, UNGRADED, "No such type."),
]


@pytest.mark.parametrize(
    ("given", "context", "outcome", "evidence"),
    ROWS,
    ids=[f"{row[0].statement} -> {row[2]}" for row in ROWS],
)
def test_a_check_has_its_outcome_and_evidence(given, context, outcome, evidence):
    evaluation = asyncio.run(evaluate_check(given, context))

    assert evaluation.outcome is outcome
    assert evidence in evaluation.evidence
    assert (evaluation.fault is not None) == (outcome is UNGRADED)


@pytest.mark.parametrize("outcome", [PASSED, FAILED])
def test_every_type_of_check_has_a_row_that_passes_and_one_that_fails(outcome):
    assert {row[0].type for row in ROWS if row[2] is outcome} == CHECK_CLASSES.keys() - {"ungraded"}


@pytest.mark.parametrize("dump", [json.dumps, yaml.safe_dump])
def test_every_check_is_read_back_as_it_was_exported(dump):
    cases = [
        Case(key=str(n), prompt="Tea?", follow_ups=["And?"], checks=[row[0]])
        for n, row in enumerate(ROWS)
    ]

    suite = read_suite(dump(evals_json("tea", cases)).encode(), "tea")

    assert [case.checks for case in suite.cases] == [case.checks for case in cases]


@pytest.mark.parametrize(
    ("given", "statement"),
    [
        (check("contains", text="a", negate=True), "Does not contain: a"),
        (check("file_matches", path="a.md", pattern="b"), "a.md matches: b"),
        (check("wall_time", max_seconds=30), "Takes at most 30 s"),
        (check("word_count", min=3), "The answer has 3 or more words"),
        (check("tool_not_called", tool="Bash", pattern="rm"), "Bash is not called with: rm"),
        (check("command", command="make", pattern="ok"), "Exits with 0 and prints ok: make"),
    ],
)
def test_a_check_is_put_into_words(given, statement):
    assert given.statement == statement


def test_only_a_broken_prohibition_fails_an_attempt_that_was_cut_short():
    checks = [
        check("tool_not_called", tool="shell"),
        check("tool_not_called", tool="write_file"),
        check("file_unchanged", path="in.txt"),
        check("file_exists", path="a.md"),
    ]
    context = attempted(
        files={"in.txt": None},
        calls=[("Bash", "rm in.txt")],
        ending=Ending.INTERRUPTED,
        fault=Fault(code="timeout", detail="It took too long."),
    )
    case = Case(prompt="Tea?", checks=checks)
    grader = Grader(
        case,
        Arm.FORCED,
        ActivationSource.JUDGE,
        grades_answer=True,
        scores_adherence=False,
        in_workspace=True,
    )

    grade = asyncio.run(grader.grade(context, None))

    assert [result.outcome for result in grade.checks] == [FAILED, UNGRADED, FAILED, UNGRADED]


@pytest.mark.parametrize(
    ("given", "watches"),
    [
        (check("tool_called", tool="Skill", pattern="^tea$"), True),
        (check("tool_not_called", tool="activate_skill", pattern="tea"), True),
        (check("tool_called", tool="Skill", pattern="coffee"), False),
        (check("tool_called", tool="Skill"), False),
        (check("tool_called", tool="shell", pattern="tea"), False),
        (check("contains", text="tea"), False),
    ],
)
def test_a_check_says_whether_it_watches_the_skill_being_loaded(given, watches):
    assert given.watches_loading_of("tea") is watches


@pytest.mark.parametrize(
    ("verdict", "outcome"), [("0.1", FAILED), ('{"pass": false, "score": 0.9}', PASSED)]
)
def test_under_a_threshold_it_is_the_score_of_code_that_counts(verdict, outcome):
    case = Case(prompt="Tea?", checks=[code("x")], threshold=0.8)
    grader = Grader(case, Arm.FORCED, ActivationSource.JUDGE, True, False, in_workspace=True)

    assert asyncio.run(grader.grade(gave(verdict), None)).outcome is outcome
