"""What each of the other tools' fields becomes, by that tool's own rules."""

import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from skillgrid.eval_formats.fixture_sources import MemoryFixtures
from skillgrid.eval_formats.reader import read_suite
from skillgrid.kit.problems import Invalid
from tests.support.eval_sets import EVAL_SETS

IN_A_FILE = {
    "vally": lambda g: {"stimuli": [{"prompt": "Tea?", "graders": [g]}]},
    "plugin-eval": lambda g: {"execution": {"prompt": "Tea?"}, "graders": [g]},
    "promptfoo": lambda g: [{"vars": {"prompt": "Tea?"}, "assert": [g]}],
    "waza": lambda g: {"inputs": {"prompt": "Tea?"}, "graders": [g]},
    "skill-up": lambda g: {"input": {"prompt": "Tea?"}, "judge": g},
    "skillgrade": lambda g: {"tasks": [{"instruction": "Tea?", "graders": [g]}]},
    "dotnet-skills": lambda g: {"scenarios": [{"name": "a", "prompt": "Tea?", "assertions": [g]}]},
}
FILES = {"evals/graders/a.js": b"1", "evals/graders/lib.js": b"2", "evals/src/app.js": b"solution"}


def read(content, skill_name="tea-timer"):
    data = (content if isinstance(content, str) else json.dumps(content)).encode()
    return read_suite(data, skill_name, MemoryFixtures(FILES, "evals/eval.yaml"))


def case_with(name, grader):
    suite = read(IN_A_FILE[name](yaml.safe_load(f"{{{grader}}}")))
    assert suite.format == name
    return suite.cases[0]


@pytest.mark.parametrize(
    ("name", "grader", "statements"),
    [
        ("vally", "type: file-not-exists, config: {path: a}", ["a does not exist"]),
        ("vally", "type: file-not-matches, config: {path: a, pattern: b}", ["a does not match: b"]),
        ("vally", "type: output-not-matches, config: {pattern: b, negate: false}", ["Matches: b"]),
        (
            "vally",
            "type: tool-calls, config: {required: [{name: view, path: a}], disallowed: [^bash$]}",
            ["read_file is called with path a; shell is not called"],
        ),
        (
            "vally",
            "type: shell-command-invoked, config: {disallowed: [{command: rm}]}",
            ["shell is not called with rm"],
        ),
        (
            "vally",
            "type: run-command, config: {command: make, stdout_contains: o.k}",
            [r"Exits with 0 and prints o\.k: make"],
        ),
        (
            "plugin-eval",
            "type: regex, pattern: a, match: not_contains, target: {path: f}",
            ["f does not match: a"],
        ),
        (
            "plugin-eval",
            "type: tool_used, tool: Bash, min: 2, max: 3",
            ["shell is called 2 to 3 times"],
        ),
        (
            "plugin-eval",
            "type: tool_order, before: Read, after: {tool: Edit, input_match: a}",
            ["read_file is called; then edit_file is called with a"],
        ),
        ("plugin-eval", "type: file_exists, path: a, exists: false", ["a does not exist"]),
        ("promptfoo", "type: not-icontains-any, value: [a.b, c]", [r"Does not match: (?i)a\.b|c"]),
        ("promptfoo", "type: contains-all, value: 'a, b'", ["Matches: (?s)^(?=.*a)(?=.*b)"]),
        ("promptfoo", "type: not-llm-rubric, value: Is rude", ["This is not so: Is rude"]),
        ("promptfoo", "type: latency, threshold: 1500", ["Takes at most 1.5 s"]),
        ("promptfoo", "type: assert-set, assert: [{type: equals, value: 2}]", ["Equals: 2"]),
        (
            "promptfoo",
            "type: javascript, value: 'file://graders/a.js'",
            ["Holds: file://graders/a.js"],
        ),
        (
            "waza",
            "type: file, config: {content_patterns: [{path: a, must_not_match: [b]}]}",
            ["a does not match: b"],
        ),
        (
            "waza",
            "type: diff, config: {expected_files: [{path: a, contains: ['-b']}]}",
            ["a exists", "a does not contain: b"],
        ),
        (
            "waza",
            "type: action_sequence, config: {matching_mode: exact_match, expected_actions: [bash]}",
            ["shell is called; then A tool is called 0 to 1 times"],
        ),
        (
            "waza",
            "type: code, config: {assertions: ['\"errors\" not in output']}",
            ['Holds: bool("errors" not in output)'],
        ),
        (
            "skill-up",
            "success: [{output_contains: {any: [a, b], not: [c]}}]",
            ["Does not contain: c", "Matches: a|b"],
        ),
        ("skill-up", "failure: [{output_contains: {any: [a]}}]", ["Does not match: a"]),
        ("dotnet-skills", "type: file_not_contains, path: a, value: b", ["a does not contain: b"]),
        ("dotnet-skills", "type: output_not_matches, pattern: a", ["Does not match: (?i)a"]),
    ],
)
def test_a_grader_becomes_its_checks(name, grader, statements):
    case = case_with(name, grader)

    assert ([check.statement for check in case.checks], case.ungraded_checks) == (statements, [])


@pytest.mark.parametrize(
    ("name", "grader", "cause"),
    [
        ("vally", "type: pairwise", "type pairwise"),
        ("vally", "type: output-matches, negate: true, config: {pattern: a}", "option negate"),
        ("vally", "type: output-matches, pattern: a", "option pattern"),
        ("vally", "type: tool-calls, config: {disallowed: [web_fetch]}", "the tool web_fetch"),
        ("vally", "type: tool-calls, config: {required: [{name: bash, final: true}]}", "final"),
        ("plugin-eval", "type: regex, pattern: a, match: 'count:2'", "not counted"),
        ("plugin-eval", "type: regex, pattern: '('", "not a regular expression"),
        ("plugin-eval", "type: regex, pattern: a, arm: without", "option arm"),
        ("promptfoo", "type: contains, value: a, transform: output.trim()", "option transform"),
        ("promptfoo", "type: contains, value: '{{ a | upper }}'", "more than variables"),
        ("promptfoo", "type: python, value: 'file://gone.py'", "gone.py did not come"),
        ("promptfoo", "type: javascript, value: '!context.providerResponse'", "providerResponse"),
        ("promptfoo", "type: assert-set, threshold: 0.5, assert: [{type: is-json}]", "threshold"),
        ("waza", "type: code, config: {assertions: ['len(errors) == 0']}", "record of errors"),
        ("waza", "type: text, config: {}", "nothing to check"),
        ("skill-up", "failure: [{output_contains: {all: [a, b]}}]", "several things"),
        ("skillgrade", "type: deterministic, run: node graders/gone.js", "gone.js did not come"),
        ("dotnet-skills", "type: output_rhymes", "type output_rhymes"),
    ],
)
def test_a_grader_that_is_not_wholly_understood_is_ungraded(name, grader, cause):
    [check] = case_with(name, grader).checks

    assert cause in check.cause


def test_a_script_brings_its_folder_and_nothing_that_the_model_is_to_write():
    [check] = case_with(
        "skillgrade", "type: deterministic, run: node graders/a.js src/app.js"
    ).checks

    assert (sorted(check.files), check.scored) == (["graders/a.js", "graders/lib.js"], True)


def test_the_weight_of_a_label_counts_towards_the_threshold():
    asserts = [{"type": "skill-used", "value": "tea-timer", "weight": 3}]
    asserts += [{"type": "contains", "value": n} for n in range(7)]

    [case] = read([{"vars": {"q": "Tea?"}, "assert": asserts, "threshold": 0.8}]).cases

    assert (case.should_trigger, case.threshold) == (True, pytest.approx(5 / 7))


def test_no_share_of_skill_ups_criteria_makes_up_for_a_broken_rule():
    [case] = read(EVAL_SETS["skill-up"]["skills/tea-timer/evals/cases/steep.yaml"]).cases

    assert ([check.weight for check in case.checks], case.threshold) == ([1, 0.5, 0.5], 0.75)


@pytest.mark.parametrize("skill_name", ["tea-timer", ""])
def test_the_tests_of_a_router_are_labels(skill_name):
    tests = [
        {
            "vars": {"q": name},
            "metadata": {"skill": "tea-timer"},
            "assert": [{"type": "equals", "value": name}],
        }
        for name in ("tea-timer", "none", "kettle")
    ]

    assert [
        (c.should_trigger, c.expected_skill, c.checks) for c in read(tests, skill_name).cases
    ] == [
        (True, "tea-timer", []),
        (False, None, []),
        (False, "kettle", []),
    ]


def test_promptfoo_makes_a_case_of_each_prompt_and_value_and_leaves_the_skill_out():
    config = {
        "prompts": ["{{skill}}\n{{tea}}?", "{{tea}}?", "Brew {{tea}}"],
        "tests": [
            {
                "vars": {"skill": "file://../SKILL.md", "tea": ["a", "b"]},
                "assert": [{"type": "is-json"}],
            },
            "file://gone.yaml",
        ],
    }

    *cases, absent = read(config).cases

    assert [case.prompt for case in cases] == ["a?", "Brew a", "b?", "Brew b"]
    assert "gone.yaml did not come" in absent.blocker.cause


@pytest.mark.parametrize(
    ("content", "prompt", "labels"),
    [
        ("q,__expected1,__expected2\nTea?,icontains: two,Two", "Tea?", [None]),
        ("should_trigger_prompts: [{prompt: Tea?, confidence: high}]", "Tea?", [True]),
        (EVAL_SETS["plugin-eval"]["evals/off/bike/prompt.md"], "Fix my bike", [None]),
    ],
)
def test_one_file_of_a_set_is_read_by_itself(content, prompt, labels):
    cases = read_suite(content.encode(), "").cases

    assert [(case.prompt, case.should_trigger) for case in cases] == [
        (prompt, each) for each in labels
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("tasks: ['tasks/*.yaml']", r"did not come with it: tasks/\*.yaml"),
        ("cases: {files: [a.yaml]}", "did not come with it: a.yaml"),
        ("tests: file://a.py:make", "or are code"),
        ('version = "1.0"\n[verifier]\ntimeout_sec = 5', "Harbor"),
    ],
)
def test_a_file_that_has_no_cases_of_its_own_says_where_they_are(content, cause):
    with pytest.raises(Invalid, match=cause):
        read(content)


def places_in(value, path=()):
    yield path
    items = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value)
        if isinstance(value, list)
        else ()
    )
    for key, inner in items:
        yield from places_in(inner, (*path, key))


DOCUMENTS = [
    (files, path)
    for files in EVAL_SETS.values()
    for path in files
    if path.endswith((".yaml", ".json"))
]
JUNK = [
    None,
    True,
    0,
    -1,
    1e99,
    "",
    "(",
    "../..",
    "file://",
    [],
    [None],
    [[]],
    {},
    {"type": []},
    [{"a": {}}],
]


@pytest.mark.parametrize(("files", "path"), DOCUMENTS, ids=[path for _, path in DOCUMENTS])
@settings(max_examples=40)
@given(data=st.data())
def test_a_set_with_any_value_in_any_place_is_read_or_refused_clearly(files, path, data):
    document = holder = {"top": yaml.safe_load(files[path])}
    *parents, last = data.draw(st.sampled_from(list(places_in(document))[1:]))
    for key in parents:
        holder = holder[key]
    holder[last] = data.draw(st.sampled_from(JUNK))
    changed = {
        name: text.encode() for name, text in (files | {path: json.dumps(document["top"])}).items()
    }

    for name in (name for name in files if name.endswith((".yaml", ".json"))):
        try:
            suite = read_suite(changed[name], "tea-timer", MemoryFixtures(changed, name))
        except Invalid as refusal:
            assert refusal.detail  # noqa: PT017
        else:
            assert suite.account.cases == len(suite.cases)


@pytest.mark.parametrize(
    ("name", "entry"),
    [
        (
            "vally",
            IN_A_FILE["vally"]({"type": "output-matches", "config": {"pattern": "a"}})["stimuli"],
        ),
        ("waza", [IN_A_FILE["waza"]({"type": "text", "config": {"contains": ["a"]}})]),
        ("skillgrade", IN_A_FILE["skillgrade"]({"type": "llm_rubric", "rubric": "Ok"})["tasks"]),
    ],
)
def test_one_task_or_a_bare_list_of_them_is_read_in_its_format(name, entry):
    for suite in (read(entry), read(entry[0])):
        assert (suite.format, len(suite.cases), suite.account.cases_that_cannot_pass) == (
            name,
            1,
            0,
        )


def test_promptfoo_follows_references_and_reads_tables_of_variables():
    files = {
        "p.txt": "A {{q}}{{more}}\n---\nB {{q}}",
        "d.yaml": "vars: {tea: sencha}\nassert: [{$ref: '#/assertionTemplates/a'}]",
        "t.csv": "q,more\nBrew {{tea}},\n",
    }
    config = {
        "prompts": ["file://p.txt"],
        "assertionTemplates": {"a": {"type": "contains", "value": "two"}},
        "defaultTest": {"$ref": "d.yaml"},
        "tests": "file://t.csv",
    }
    source = MemoryFixtures({name: text.encode() for name, text in files.items()}, "c.yaml")

    cases = read_suite(json.dumps(config).encode(), "", source).cases

    assert [(case.prompt, case.checks[0].statement) for case in cases] == [
        ("A Brew sencha", "Contains: two"),
        ("B Brew sencha", "Contains: two"),
    ]


@pytest.mark.parametrize("prompt", ["file://gone.txt", '[{"role": "assistant", "content": "Hi"}]'])
def test_a_promptfoo_prompt_that_cannot_be_sent_leaves_its_case_ungraded(prompt):
    [case] = read({"prompts": [prompt], "tests": [{"vars": {"q": "Tea?"}}]}).cases

    assert case.blocker.stands_for == "case"


def test_the_parts_of_a_set_of_asserts_keep_their_weights():
    inner = "[{type: is-json, weight: 9}, {type: contains, value: a}]"

    case = case_with("promptfoo", f"type: assert-set, weight: 2, assert: {inner}")

    assert [check.weight for check in case.checks] == pytest.approx([1.8, 0.2])
