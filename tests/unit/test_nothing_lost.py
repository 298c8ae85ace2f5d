"""Home-made eval files: what is read, what is ungraded, and what is said of the rest."""

import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from skillgrid.cases.case import Case
from skillgrid.cases.checks import CHECK_CLASSES
from skillgrid.eval_formats import vocabulary
from skillgrid.eval_formats.fixture_sources import MemoryFixtures
from skillgrid.eval_formats.reader import read_suite
from skillgrid.kit.problems import Invalid
from tests.unit.test_checks import ROWS


def read(content, **files):
    text = content if isinstance(content, str) else json.dumps(content)
    beside = {f"evals/{name.replace('__', '/')}.md": text.encode() for name, text in files.items()}
    return read_suite(text.encode(), "tea-timer", MemoryFixtures(beside, "evals/evals.json"))


def only_case(**fields):
    [case] = read([{"prompt": "Tea?", **fields}]).cases
    return case


@pytest.mark.parametrize(
    ("fields", "statements"),
    [
        ({"checks": [{"text": "Boils it", "expected": False}]}, ["This is not so: Boils it"]),
        (
            {"checks": [{"type": "contains", "value": 1.5, "expected": "no"}]},
            ["Does not contain: 1.5"],
        ),
        (
            {"checks": [{"type": "file_exists", "path": "a", "expected": False}]},
            ["a does not exist"],
        ),
        ({"checks": [{"type": "output_not_matches", "pattern": "a"}]}, ["Does not match: a"]),
        ({"checks": [{"not_contains": "a"}]}, ["Does not contain: a"]),
        ({"checks": [{"text": "right-units", "description": "In metres"}]}, ["In metres"]),
        ({"checks": [{"text": "Units", "check": "Gives it in metres"}]}, ["Gives it in metres"]),
        (
            {"checks": [{"text": "Uses the right units", "description": "In metres, never feet"}]},
            ["Uses the right units: In metres, never feet"],
        ),
        (
            {"checks": [{"type": "judge", "rubric": ["Is brief.", "Is kind."]}]},
            ["Is brief. Is kind."],
        ),
        ({"criteria": {"tone": {"description": "Is kind"}}}, ["Is kind"]),
        ({"must_not": [{"type": "not_contains", "value": "a"}]}, ["Does not contain: a"]),
        ({"checks": [{"text": "Counts errors", "expected": 0}]}, ["Counts errors (expected: 0)"]),
        ({"checks": [{"type": "equals", "expected": "no", "text": "Says no"}]}, ["Equals: no"]),
        ({"check_type": "not_contains", "expected": "boil"}, ["Does not contain: boil"]),
        ({"expected_output": "Two", "must_not_contain": ["a"]}, ["Two", "Does not contain: a"]),
        ({"checks": ["Ok"], "required": True, "last_verified": "May"}, ["Ok"]),
        ({"must_not": ["Does not swear"]}, ["Does not swear"]),
        (
            {"expected": {"must_not_contain": ["a"], "contains": ["b"]}},
            ["Does not contain: a", "Contains: b"],
        ),
        ({"must_include": ["a time"]}, ["The answer includes: a time"]),
        ({"expected_script": "scripts/a.py"}, [r"shell is called with a\.py"]),
    ],
)
def test_a_check_means_what_its_author_meant(fields, statements):
    case = only_case(**fields)

    assert ([check.statement for check in case.checks], case.ungraded_checks) == (statements, [])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"checks": [{"type": "vibes"}]}, "type vibes is not known"),
        ({"checks": [{"type": "latency", "ms": 5, "text": "Is fast"}]}, "with the option ms"),
        ({"checks": [{"type": "negative", "text": "Names a price"}]}, "may or may not reverse"),
        (
            {"checks": [{"type": "contains", "value": "a", "config": {"negate": True}}]},
            "checks.config",
        ),
        ({"checks": [{"type": "contains", "value": "a", "negate": "maybe"}]}, "negate is wrong"),
        ({"checks": [{"text": "Names the price", "invert": True}]}, "checks.invert"),
        ({"checks": [{"type": "word_count", "min": 5, "max": 1}]}, "in order"),
        ({"checks": [{"name": "right-units"}]}, "its name is a label"),
        ({"checks": ["right_units"]}, "holds a label"),
        ({"checks": [{"Format": "JSON"}]}, "quote a statement"),
        ({"checks": [{"text": "Names the price", "present": False}]}, "checks.present"),
        ({"checks": [{"text": "Names the price", "category": "must_not"}]}, "may or may not"),
        ({"checks": ["graders/check.py"]}, "names the script"),
        ({"excludes": ["boil"]}, "the field excludes"),
        ({"max_words": 50}, "the field max_words"),
        ({"checks": [["a"]]}, "not text"),
        ({"rubric": "rubrics/a.md"}, "rubrics/a.md, which did not come"),
        ({"must_not": [{"type": "word_count", "min": 5}]}, "cannot be negated"),
        ({"hazards": ["Gives away the password"]}, "the field hazards"),
        ({"expected_tone": "kind"}, "the field expected_tone"),
        ({"scoring": {"expect_marker": "OK"}}, "the field scoring"),
        ({"expected": {"total": 5}}, "the field expected.total"),
        ({"negate": True}, "the field negate"),
        ({"setup": ["git init"]}, "cannot be set up"),
        ({"turns": [{"role": "assistant", "content": "Hi"}]}, "not the user's text"),
        ({"threshold": 80}, "threshold is wrong"),
    ],
)
def test_what_cannot_be_graded_stays_with_its_cause(fields, cause):
    suite = read([{"prompt": "Tea?", **fields}, {"prompt": "Coffee?", "checks": ["Says no"]}])

    [ungraded] = suite.cases[0].ungraded_checks
    assert cause in ungraded.cause
    assert (suite.account.cases_that_cannot_pass, cause in suite.warnings[0]) == (1, True)


def test_an_ungraded_check_does_not_push_out_the_expected_output():
    case = only_case(expected_output="Two minutes", expected_tone="kind")

    assert [check.type for check in case.checks] == ["expectation", "ungraded"]


def test_the_account_names_every_key_that_is_passed_over():
    case = {
        "prompt": "Tea?",
        "notes": "n",
        "check_type": "explicit",
        "checks": [{"id": 1, "text": "Ok"}],
    }

    account = read({"version": 2, "_why": "w", "owner": "o", "evals": [case]}).account

    assert account.passed_over == ["_why", "check_type", "checks.id", "notes", "owner", "version"]
    assert (account.cases, account.checks_by_judge, account.checks_ungraded) == (1, 1, 0)


def test_groups_defaults_and_checks_for_all_reach_each_case():
    suite = read(
        {
            "defaults": {"threshold": 0.5},
            "anti_patterns": ["Swears"],
            "skills": [{"skill": "a", "cases": [{"prompt": "Tea?", "criteria": ["Says two"]}]}],
            "trigger_evals": {"should_not_trigger": ["Bike"]},
        }
    )

    assert [(c.tags, c.should_trigger, c.threshold, len(c.checks)) for c in suite.cases] == [
        (["skill:a"], None, 0.5, 2),
        ([], False, 0.5, 1),
    ]


def test_a_path_is_not_a_prompt_and_a_time_out_with_no_unit_is_asked_about():
    entries = [
        {"prompt": "p/noon.md", "expected": "e/noon.md", "timeout": 60000},
        {"prompt": "p/gone.md", "checks": ["Ok"], "timeout": "90000ms"},
    ]

    suite = read(entries, p__noon="When?\n", e__noon="At noon.\n")

    there, gone = suite.cases
    assert (there.prompt, there.expected_output, there.max_seconds) == ("When?", "At noon.", None)
    assert (gone.needs_answer, gone.max_seconds) == (False, 90)
    assert "timeout of 60000 in seconds or in milliseconds" in " ".join(suite.warnings)


@pytest.mark.parametrize(
    ("content", "statements"),
    [
        (
            {"must_not": [{"type": "contains", "text": "a"}], "evals": [{"prompt": "Tea?"}]},
            ["Does not contain: a"],
        ),
        ({"task": "Tea evals", "evals": [{"prompt": "Tea?", "checks": ["Ok"]}]}, ["Ok"]),
        ([{"task": "tea-basic", "input": "Tea?", "answer": "Two"}], ["Two"]),
        ('prompt,must_contain,must_not_contain\nTea?,"[""a, b""]",-', ["Contains: a, b"]),
    ],
)
def test_the_prompt_and_the_checks_are_told_apart(content, statements):
    [case] = read(content).cases

    assert (case.prompt, [check.statement for check in case.checks]) == ("Tea?", statements)


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ([{"ask": "Tea?", "must_contain": ["a"]}], "unreadable_suite"),
        ({"ask": "Tea?", "expected": "Two"}, "unreadable_suite"),
        ([{"name": "tone", "criteria": "Is kind"}], "not_a_suite"),
        ("text,is_success\na,1", "not_a_suite"),
    ],
)
def test_only_a_file_that_seems_to_have_cases_may_not_be_passed_over(content, code):
    with pytest.raises(Invalid, match="Its fields are") as refusal:
        read(content)

    assert refusal.value.code == code


def test_an_object_is_not_a_file_name():
    files = [
        {"dest": "a.txt", "content": "noon"},
        {"name": "b.json", "content": {"a": 1}},
        {"size": 1},
    ]

    case = only_case(files=files)

    assert case.files == {"a.txt": "noon", "b.json": '{\n  "a": 1\n}'}
    assert case.missing_files == ["a file with no path (size)"]
    assert only_case(files={"name": "a.txt", "content": "noon"}).files == {"a.txt": "noon"}
    assert only_case(files={"in.csv": "fixtures/in.csv"}).missing_files == ["fixtures/in.csv"]


def test_yaml_has_merged_maps_and_keeps_the_spelling_of_text():
    suite = read(
        """
- &first {id: 007, prompt: 1.10, checks: [{type: equals, text: no}, {contains: 1.50}]}
- {<<: *first, id: 2024-01-01}
"""
    )

    assert [(c.key, c.prompt, c.checks[0].text, c.checks[1].text) for c in suite.cases] == [
        (key, "1.10", "no", "1.50") for key in ("007", "2024-01-01")
    ]


scalars = (
    st.none()
    | st.booleans()
    | st.integers(-2, 300)
    | st.sampled_from([0.5, 1.0, 2.25])
    | st.sampled_from(["no", "true", "null", "1", "0.5", "~", "a b", "Read", "x.md", "2024-01-01"])
)
values = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["enum", "const", "1", "true", "path"]), inner, max_size=2
        )
    ),
    max_leaves=4,
)
CASE_FIELDS = sorted({*Case.model_fields, *vocabulary.PROHIBITIONS, "timeout", "expected", "turns"})


def outcome_of(text):
    try:
        suite = read(text)
    except Invalid as refusal:
        return refusal.detail
    return [case.model_dump_json() for case in suite.cases], suite.account, suite.warnings


@pytest.mark.parametrize("our_type", CHECK_CLASSES)
@settings(max_examples=25)
@given(data=st.data())
def test_yaml_means_what_the_same_json_means_for_every_check_and_field(our_type, data):
    valid = next(row[0] for row in ROWS if row[0].type == our_type).model_dump(mode="json")
    changed = st.dictionaries(st.sampled_from([*valid, "expected"]), values, max_size=2)
    others = st.dictionaries(st.sampled_from(CASE_FIELDS), values, max_size=2)
    check = valid | data.draw(changed)
    content = [
        {"prompt": "Tea?", "follow_ups": ["And?"], "assertions": [check]} | data.draw(others)
    ]

    as_yaml = yaml.safe_dump(content, sort_keys=False, default_flow_style=data.draw(st.booleans()))

    assert outcome_of(as_yaml) == outcome_of(json.dumps(content))
