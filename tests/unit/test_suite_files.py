import csv
import io
import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from skillgrid.cases.case import Case
from skillgrid.eval_formats.fixture_sources import MemoryFixtures
from skillgrid.eval_formats.reader import read_suite
from skillgrid.eval_formats.writer import evals_json, triggers_json
from skillgrid.kit.problems import Invalid


def read(content, **options):
    data = (
        content
        if isinstance(content, bytes)
        else (content if isinstance(content, str) else json.dumps(content)).encode()
    )
    return read_suite(data, "tea-timer", **options)


def statements(case):
    return [check.statement for check in case.checks]


TRIGGER_SETS = [
    "query;should_trigger\nthé;WAHR\nbike;FALSCH",
    "query,should_trigger\nthé,**positive**\nbike,`negative`",
    {
        "trigger_evals": [
            {"query": "thé", "should_trigger": "T"},
            {"query": "bike", "should_trigger": "F"},
        ]
    },
    [{"query": "thé", "should_trigger": True}, {"query": "bike", "should_trigger": False}],
    {
        "test_cases": [
            {"prompt": "thé", "shouldTrigger": "yes"},
            {"prompt": "bike", "shouldTrigger": "false"},
        ]
    },
    {
        "should_trigger": ["thé"],
        "should_not_trigger": [],
        "near_neighbor": [{"text": "bike", "family": "f"}],
    },
    {
        "cases": [
            {"prompt": "thé", "expect": "tea-timer"},
            {"prompt": "bike", "expect": "bike-shop"},
        ]
    },
    {
        "cases": [
            {"prompt": "thé", "expected": "kit:tea-timer"},
            {"prompt": "bike", "expected": None},
        ]
    },
    [
        {"query": "thé", "should_trigger": "tea-timer"},
        {"query": "bike", "should_trigger": "neither"},
    ],
    [
        {"question": "thé", "expected_skill": "tea-timer"},
        {"question": "bike", "expected_skill": None},
    ],
    '{"query": "thé", "should_trigger": true}\n\n{"query": "bike", "should_trigger": 0}\n',
    "# Probes\n- query: thé\n  should_trigger: Yes\n- query: bike\n  should_trigger: no\n",
    '```json\n// Probes\n{"should_trigger": ["thé"], "should_not_trigger": ["bike"]}\n```\n',
    "should_trigger: [thé]\nshould_not_trigger: [bike]",
    "Our probes, v2\n\nsep=;\nQuery;Should Trigger?\nthé;TRUE\n;\n\nbike;FALSE\n",
    "query\tshould_trigger\t\nthé\ty\t\nbike\tn\t\n",
    "# Probes\n\n| # | **Prompt** | Should trigger |\n|--|:--|--:|\n"
    "| 1 | thé | yes |\n| 2 | bike | no |\n\nThe end.",
]


@pytest.mark.parametrize("content", TRIGGER_SETS)
def test_trigger_sets_read_alike_in_every_shape_and_however_saved(content):
    text = (
        content if isinstance(content, str) else json.dumps(content, ensure_ascii=False, indent=1)
    )

    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"):
        found = read(text.replace("\n", "\r\n").encode(encoding))
        assert [(c.prompt, c.should_trigger, c.checks) for c in found.cases] == [
            ("thé", True, []),
            ("bike", False, []),
        ]
        assert found.warnings == []


@pytest.mark.parametrize(
    "content",
    [
        {
            "skill_name": "x",
            "evals": [
                {"prompt": "Sencha?", "expected_output": "Short", "expectations": ["Says 2"]}
            ],
        },
        {
            "cases": [
                {"question": "Sencha?", "ground_truth": "Short", "expected_behavior": "Says 2"}
            ]
        },
        [{"task": "Sencha?", "assertions": [{"id": "1.1", "text": "Says 2"}], "_pattern": "note"}],
        {"prompt": "Sencha?", "assertions": [{"name": "time", "description": "Says 2"}]},
        [{"input": "Sencha?", "rubric": ["Says 2"], "state_prefix": None}],
        [{"prompt": "Sencha?", "expected_output": "Says 2", "expectations": []}],
        [{"input": "Sencha?", "expected": "Says 2"}],
        "input,expectation\nSencha?,Says 2\n",
        "Input | Expected output\n--- | ---\nSencha? | Says 2\n",
    ],
)
def test_evals_read_alike_in_every_shape(content):
    found = read(content)

    assert [(c.prompt, c.should_trigger, statements(c)) for c in found.cases] == [
        ("Sencha?", None, ["Says 2"])
    ]
    assert found.warnings == []


def test_mechanical_checks_prohibitions_prefixes_and_fixtures_come_along():
    assertions = [
        {"text": "Has unit", "type": "contains_phrase", "phrase": "°C"},
        {"type": "not_contains", "phrase": "boil"},
        {"type": "contains_pattern", "pattern": r"\d"},
        {"type": "not_contains_pattern", "pattern": "sk-"},
    ]
    entry = {
        "id": 0,
        "input": "Sencha?",
        "state_prefix": "Earlier.",
        "assertions": assertions,
        "must_not": ["Swear"],
        "files": ["in/a.txt"],
    }

    [case] = read([entry], source=MemoryFixtures({"in/a.txt": b"leaf"})).cases

    assert (case.key, case.prompt, case.files) == ("0", "Earlier.\n\nSencha?", {"in/a.txt": "leaf"})
    assert statements(case) == [
        *("Contains: °C", "Does not contain: boil", r"Matches: \d", "Does not match: sk-"),
        "The answer must not do this: Swear",
    ]


def test_whatever_cannot_be_used_is_named():
    odd_checks = [
        {"type": "git_check", "text": "Commits"},
        {"type": "vibes"},
    ]
    found = read(
        {
            "pass_threshold": 0.9,
            "evals": [
                {"id": 1, "prompt": "a", "assertions": odd_checks, "isolation": 5},
                {"id": 1, "prompt": "b", "files": ["gone.csv", "../out.txt"]},
                {"id": 3},
                {"prompt": "d", "should_trigger": "maybe"},
                {"prompt": "e", "should_trigger": True},
            ],
        }
    )

    assert [(c.key, statements(c), c.missing_files) for c in found.cases[:2]] == [
        ("1", ["Commits", '{"type": "vibes"}'], []),
        ("1-2", [], ["gone.csv", "../out.txt"]),
    ]
    named = [
        "pass_threshold",
        "git_check",
        "vibes",
        "isolation",
        "gone.csv",
        "used twice",
        "cannot be graded (entry 2)",
        "no prompt (entry 3)",
        "'maybe'",
    ]
    assert [word for word in named if word not in " ".join(found.warnings)] == []


def test_a_routing_set_for_a_family_of_skills_says_how_it_was_read():
    found = read(
        [{"query": "a", "should_trigger": "kit:brew"}, {"query": "b", "should_trigger": False}]
    )

    assert [(c.should_trigger, c.expected_skill) for c in found.cases] == [
        (True, "kit:brew"),
        (False, None),
    ]
    assert "never tea-timer" in found.warnings[0]


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ('[\n{"query": }]', "line 2"),
        ('{"query": "a", "should_trigger": true}\n{"query": \n', "line 3"),
        ("- query: a\n- query: b: c\n", "line 2"),
        ('input,expectation\na,"b\nc,d\n', "unclosed quote in the row at line 2"),
        ("input,expectation\nOne, two,three\n", "Line 2 has more cells"),
        ("a,b\n1,2\n", "a table whose header"),
        ('{"results": [{"query": "a"}]}', "holds no cases"),
        ("", "holds no cases"),
        (b"PK\x03\x04", "Save the sheet as CSV"),
        (b"\x89PNG\x00", "not text"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        ("- &a [*a]", "aliases expand too far"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_by_name(content, named):
    with pytest.raises(Invalid, match=named):
        read(content)


prose = (
    st.text(st.sampled_from([*"ab é茶,;\t\"'|:#-[{\n", "\\"]), min_size=1, max_size=20)
    .map(str.strip)
    .filter(bool)
)
rows = st.lists(st.tuples(prose, prose), min_size=1, max_size=5)


@given(rows, st.sampled_from(",;\t"))
def test_any_text_survives_csv_yaml_and_json_lines(pairs, delimiter):
    entries, table = [{"input": a, "expectation": b} for a, b in pairs], io.StringIO()
    csv.writer(table, delimiter=delimiter).writerows([("input", "expectation"), *pairs])

    for text in (table.getvalue(), yaml.safe_dump(entries), "\n".join(map(json.dumps, entries))):
        assert [(case.prompt, *statements(case)) for case in read(text).cases] == pairs


checks = st.one_of(
    prose,
    st.fixed_dictionaries({"text": prose, "weight": st.just(2)}),
    st.fixed_dictionaries(
        {
            "type": st.just("contains"),
            "text": prose,
            "negate": st.booleans(),
            "case_sensitive": st.booleans(),
        }
    ),
    st.fixed_dictionaries(
        {"type": st.just("regex"), "pattern": st.just("a+"), "negate": st.booleans()}
    ),
)
cases = st.fixed_dictionaries(
    {
        "prompt": prose,
        "should_trigger": st.none() | st.booleans(),
        "checks": st.lists(checks, max_size=3),
    },
    optional={
        "key": st.sampled_from(["1", "2", "07", "a/b"]),
        "expected_output": prose,
        "tags": st.lists(prose, max_size=1),
        "advisory": st.booleans(),
    },
).map(Case.model_validate)


@given(st.lists(cases, max_size=4, unique_by=lambda case: case.key))
def test_what_is_exported_imports_as_it_was(suite):
    assert read(evals_json("tea-timer", suite)).cases == suite
    probes = [(c.key, c.prompt, c.should_trigger) for c in suite if c.should_trigger is not None]
    assert [(c.key, c.prompt, c.should_trigger) for c in read(triggers_json(suite)).cases] == probes


names = st.sampled_from(
    [
        "prompt",
        "id",
        "evals",
        "should_trigger",
        "expected",
        "files",
        "assertions",
        "type",
        "text",
        "tags",
        "threshold",
        "path",
        "content",
    ]
)
junk = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=4) | st.just("contains"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=4),
)


@given(
    st.dictionaries(names, junk).map(lambda fields: [{"prompt": "a", **fields}])
    | junk
    | st.binary()
    | prose
)
def test_anything_is_read_or_refused_clearly(content):
    try:
        found = read(content)
    except Invalid as refusal:
        assert refusal.detail  # noqa: PT017
    else:
        assert all(Case.model_validate_json(case.model_dump_json()) == case for case in found.cases)


@pytest.mark.parametrize(
    ("content", "read_as", "warned"),
    [
        ([{"prompt": "a", "expected_skill": "coffee"}], [(False, [])], "No label names"),
        ([{"prompt": "a", "should_trigger": None, "expected_output": ["b"]}], [(None, ["b"])], ""),
        (
            [{"prompt": "a", "checks": [{"type": "not_contains", "text": "Names a price"}]}],
            [(None, ["Does not contain: Names a price"])],
            "text itself",
        ),
        (
            [{"prompt": "a", "checks": [{"name": "n", "criteria": "b", "type": []}]}],
            [(None, ["b"])],
            "",
        ),
        ("- prompt: a\n  checks:\n  - Names issue #7", [(None, ["Names issue"])], "(line 3)"),
        ("- prompt: a\n  checks: [b]\n  checks: [c]", [(None, ["c"])], "is read: checks."),
        ('[{"prompt": "a", "checks": ["b"], "checks": ["c"]}]', [(None, ["c"])], "read: checks."),
        ("- prompt: prompt\n  checks:\n  - Format:\xa0JSON", [(None, ["Format:\xa0JSON"])], ""),
        ("input,expectation\na,你好".encode("gbk"), [(None, ["ÄãºÃ"])], "not UTF-8"),
    ],
)
def test_what_could_be_misread_is_read_right_or_warned_of(content, read_as, warned):
    found = read(content)

    assert [(case.should_trigger, statements(case)) for case in found.cases] == read_as
    if warned:
        [warning] = found.warnings
        assert warned in warning
    else:
        assert found.warnings == []


@pytest.mark.parametrize("spaced", ["  ", ": ", "- ", " "])
def test_yaml_laid_out_with_no_break_spaces_reads_like_a_clean_file(spaced):
    clean = "cases:\n  - prompt: a\n    expected: b\n  - prompt: 5\xa0kg\n    expected: d\n"
    copied = clean.replace(spaced, spaced.replace(" ", "\xa0"))

    assert [case.prompt for case in read(clean).cases] == ["a", "5\xa0kg"]
    assert read(copied).cases == read(clean).cases


@pytest.mark.parametrize(
    ("written", "prompt"),
    [
        ("|-\n    Prix:\xa05\n    \xa0\xa0a\n    -\xa0b", "Prix:\xa05\n\xa0\xa0a\n-\xa0b"),
        ("a \xa0# note", "a"),
        ("issue\xa0#7", "issue\xa0#7"),
        ('"a \xa0# b"\xa0 # note', "a \xa0# b"),
        ("|-\xa0\n    a\xa0\n    b", "a\xa0\nb"),
        ('"a\n    Prix:\xa05"', "a Prix:\xa05"),
        ("|-\n\xa0\xa0\xa0\xa0a\n\xa0\xa0\xa0\xa0b", "a\nb"),
    ],
)
@pytest.mark.parametrize("rest", ["  expected: b", "  expected:\xa0b", "\xa0\xa0expected: b"])
def test_no_break_spaces_stay_in_a_yaml_value_and_go_from_its_layout(written, prompt, rest):
    [case] = read(f"- prompt: {written}\n{rest}\n").cases

    assert case.prompt == prompt


@pytest.mark.parametrize(
    ("written", "prompt"),
    [
        ("prompt: Quel est le\n    Prix:\xa05", "Quel est le Prix:\xa05"),
        ("turns:\n    - Note:\xa0be brief\n    - Hi", "Note:\xa0be brief"),
        ("prompt: a\n  should-trigger:\xa0true", "a"),
    ],
)
def test_a_colon_and_a_no_break_space_make_a_key_only_where_the_file_needs_one(written, prompt):
    [case] = read(f"- {written}\n  expected: b\n").cases

    assert case.prompt == prompt


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("cases:\n\t- prompt: a\n", "line 2 is indented with a tab"),
        ("- prompt: a\r\n\texpected: b\r\n", "line 2 is indented with a tab"),
        ("- prompt: a\n---\n- prompt: b\n", "a second document starts at line 2"),
        ("- prompt: a\n expected: b\n", r"at line 2\.$"),
        ("- prompt: a: b\n", "at line 1. Quote values"),
        ("- prompt: 'a\n", "end of stream at line 2"),
        ("- prompt: a\x07\n", "a character that YAML does not allow"),
    ],
)
def test_broken_yaml_is_refused_with_its_cause(content, cause):
    with pytest.raises(Invalid, match=cause):
        read(content)


def test_labels_that_are_not_understood_are_never_taken_for_yes():
    with pytest.raises(Invalid, match="is not true, false"):
        read("query,should_trigger\na,oui\nb,non")


def test_tables_that_touch_are_read_once_each():
    assert len(read("|input|expectation|\n|-|-|\n|a|b|\n" * 300).cases) == 300


def test_a_fence_around_the_file_may_hold_another():
    [case] = read("```yaml\nprompt: |-\n  ```\n  a\n  ```\nexpected: b\n```\n").cases

    assert case.prompt == "```\na\n```"


def test_a_yaml_file_is_parsed_once(monkeypatch):
    parsed = []
    parse = yaml.parse
    monkeypatch.setattr(
        yaml, "parse", lambda text, loader: parsed.append(text) or parse(text, loader)
    )

    found = read("- prompt: 5\xa0kg #7\n  expected: a\n  expected: b\n")

    assert (len(parsed), len(found.warnings)) == (1, 2)


def test_a_table_is_not_warned_of_as_yaml():
    assert read("prompt,expectation\nIssue #7,Closes it").warnings == []
