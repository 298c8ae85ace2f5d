"""Users' patterns, globs and schemas: what is refused, what gets a result, and what is stopped."""

import asyncio
import json
import random
import sys
from types import SimpleNamespace

import pytest
import regex
from pydantic import TypeAdapter, ValidationError
from wcmatch import glob

from skillgrid.cases import searching
from skillgrid.cases.case import Case
from skillgrid.cases.checks import Check
from skillgrid.cases.checks.shell_text import without_heredocs_and_comments
from skillgrid.cases.matching.positions import find_span
from skillgrid.cases.patterns import paths_matching, read_pattern
from skillgrid.cases.tool_names import tools_matching
from skillgrid.grading.by_code import evaluate_check
from skillgrid.kit.capped import CappedPool
from skillgrid.kit.problems import Invalid
from skillgrid.storage.documents import VersionedJson

CHECK = TypeAdapter(Check)
RUNAWAY = r"^(a|aa)+\1$"
SWELLING = "(?:" + "[a-z]?" * 320 + "){1000}"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux limits memory.")


@pytest.fixture(scope="module")
def run():
    """One loop, so that the tests share its children."""
    with asyncio.Runner() as runner:
        yield runner.run


def matches(pattern, **fields):
    return {"type": "regex", "pattern": pattern, **fields}


def fits(schema):
    return {"type": "json_schema", "schema": schema}


def nested(depth, key):
    return json.loads(f'{{"{key}":' * depth + "{}" + "}" * depth)


def graded(check, answer):
    context = SimpleNamespace(answer=lambda turn=None: answer)
    return evaluate_check(CHECK.validate_python(check), context)


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        (matches(SWELLING), "repeats too many times"),
        (matches("a{99999}" * 240), "repeats too many times"),
        (matches("(?x)a{9 9 9 9 9 9 9}"), "repeats too many times"),
        (matches("(?x)(?:(?:a{999})#\n{999})#\n{999}"), "repeats too many times"),
        (matches("(?:" * 30 + "a" + ")+" * 30), "repeats too many times"),
        (matches(r"(a)\1{100000}"), "repeats too many times"),
        (matches(r"(?fi)[\w.]{50000}"), "repeats too many times"),
        (matches(r"(?:\S\S){99999}", syntax="javascript"), "repeats too many times"),
        (matches("(" * 999 + ")" * 999), "nested too deeply"),
        (matches("(?au)a"), "not a regular expression"),
        (fits({"pattern": "(" * 5000 + ")" * 5000}), "nested too deeply"),
        (fits({"patternProperties": {"(" * 5000 + ")" * 5000: {}}}), "nested too deeply"),
        (fits({"pattern": "a{99999999999999}"}), "not a JSON Schema"),
        (fits({"pattern": "("}), "not a JSON Schema"),
        (fits(nested(200, "not")), "nested"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_what_would_swell_or_is_malformed_is_refused(check, cause):
    with pytest.raises(ValidationError, match=cause):
        CHECK.validate_python(check)


@pytest.mark.parametrize(
    "pattern",
    ["a{100000}", "(ab){100000}", "(?:tea){e<=1}", r"\((?:[^()]|(?R))*\)", r"(?V1i)[\w--\d]ß"],
)
def test_what_does_no_harm_is_accepted_without_being_compiled(pattern, monkeypatch):
    monkeypatch.setattr(regex, "compile", None)
    assert CHECK.validate_python(matches(pattern)).pattern == pattern


def test_stored_cases_open_though_their_checks_are_refused_today(run):
    checks = [matches(SWELLING), fits({"pattern": "(" * 5000 + ")" * 5000})]
    column = VersionedJson("cases", list[Case])
    [case] = column.process_result_value([{"prompt": "Tea?", "checks": checks}], None)

    context = SimpleNamespace(answer=lambda turn=None: '"a"')
    faults = [run(evaluate_check(each, context)).fault for each in case.edited(tags=["a"]).checks]

    assert "repeats too many times" in faults[0].detail
    assert "nested too deeply" in faults[1].detail


def random_pattern(draw, depth=2):
    atoms = ["a", "b", "A", ".", r"\w", r"\S", r"\d", "[^a]", r"[\s\S]", r"[^\W_]", r"\n", "é", "K"]
    groups = ["(", "(?:", "(?=", "(?!", "(?<=", "(?<!", "(?i:", "(?s:", "(?m:"]
    repeats = ["", "", "", "*", "+", "?", "*?", "+?", "{2}", "{0,3}", "{2,}", "{1,6}?"]
    parts = []
    for _ in range(draw.randint(1, 4)):
        kind = draw.random()
        if kind < 0.15:
            parts.append(draw.choice(["^", "$", r"\b", r"\B", r"\A", r"\Z", "|"]))
        elif kind < 0.4 and depth:
            group = f"{draw.choice(groups)}{random_pattern(draw, depth - 1)})"
            parts.append(group + draw.choice(repeats))
        else:
            parts.append(draw.choice(atoms) + draw.choice(repeats))
    return "".join(parts)


def test_following_every_place_at_once_agrees_with_the_engine():
    draw = random.Random(1)
    found = 0
    for _ in range(300):
        source = draw.choice(["", "(?i)", "(?ms)", "(?a)"]) + random_pattern(draw)
        tree, compiled = read_pattern(source).tree, regex.compile(source)
        for letters in ["ab", "aab \n", "aAb1_ \néÉK\N{KELVIN SIGN}"] * 2:
            text = "".join(draw.choices(letters, k=draw.randint(0, 10)))
            span, match = find_span(tree, text, 60), compiled.search(text)
            assert (span and span[0]) == (match and match.start()), (source, text)
            found += match is not None
    assert 400 < found < 1400


@pytest.mark.parametrize("source", [r"(?ai)A?\p{Lu}+", r"(?ai)\P{Ll}{2}", r"(?i)a*[^\P{Ll}1]"])
def test_a_property_of_case_means_the_same_on_any_text_if_case_is_ignored(source):
    for text in ["éék", "ªAK", "ω1"]:
        match = regex.search(source, long_text := "1" * 30_000 + text)
        assert read_pattern(source).tree is None
        assert read_pattern(source).search(long_text, 60) == (match and match[0])


@pytest.mark.parametrize("between", [" ", "\n"])
@pytest.mark.parametrize("syntax", ["python", "javascript"])
def test_quadratic_patterns_get_their_result_on_a_long_answer(run, between, syntax):
    answer = f"foo is steeped{between}" * 20_000 + "then B, A and bar"
    expected = {
        r"(?=.*?A)(?=.*?B)": "passed",
        r"(?=.*?A)(?=.*?Z)": "failed",
        r"(?s).*foo.*bar": "passed",
        r"(?s).*bar.*foo": "failed",
        r"(?is)(foo).*(is|was).*\bsteeped\b.{0,9}(tea)": "failed",
        r"[\s\S]*[xyz]": "failed",
        r"[\w\s]+[!?]": "failed",
        r"(?s)^(?!.*TODO)": "passed",
        r"^(?:\w+\W+)*bar": "passed",
        r"(?s)^(?!.*?bar)": "failed",
    }

    async def grade_at_once():
        checks = [matches(pattern, syntax=syntax) for pattern in expected]
        return await asyncio.gather(*(graded(check, answer) for check in checks))

    assert [each.outcome for each in run(grade_at_once())] == list(expected.values())


def test_the_evidence_on_a_long_answer_is_what_the_engine_would_find(run):
    answer = "x" * 30_000 + " <b>one</b> <b>two</b>"
    assert run(graded(matches("<b>.*?</b>"), answer)).evidence == "Found: <b>one</b>"
    assert run(graded(matches("<b>.*</b>"), answer)).evidence == "Found: <b>one</b> <b>two</b>"


def test_a_simple_pattern_on_a_short_answer_needs_no_process(run, monkeypatch):
    monkeypatch.setattr(CappedPool, "borrow", None)
    assert run(graded(matches(r"(?i)steep|\d+ min"), "For 2 minutes.")).evidence == "Found: 2 min"


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [(RUNAWAY, "ran too long"), pytest.param("(?R)", "too much memory", marks=linux_only)],
)
def test_what_cannot_be_finished_is_ungraded_with_its_cause(run, monkeypatch, pattern, cause):
    monkeypatch.setattr(searching, "MATCH_SECONDS", 0.2)
    evaluation = run(graded(matches(pattern, negate=True), "a" * 60 + "!"))
    assert (evaluation.outcome, evaluation.fault.code) == ("ungraded", "check_timeout")
    assert cause in evaluation.evidence
    assert run(graded(matches("(?:tea){e<=1}"), "tee")).outcome == "passed"


def test_a_models_search_lists_lines_and_says_what_is_wrong_with_its_pattern(run):
    texts = {"a.txt": "tea\ncoffee\nteal", "b.txt": "tea"}
    assert run(searching.matching_lines("^tea", texts, 15)) == ["a.txt:1:tea", "a.txt:3:teal"]
    with pytest.raises(ValueError, match="The pattern repeats too many times"):
        run(searching.matching_lines(SWELLING, texts, 15))


def test_a_pattern_for_a_tools_name_is_bounded():
    assert tools_matching("^(?:(?:.?){9}){9}rite$") == ["write_file"]
    with pytest.raises(ValueError, match="too intricate"):
        tools_matching("(?R)")


@pytest.mark.parametrize(
    "pattern", ["*.md", "**/*.md", "**", "a/**/{b,c}.?d", "[!a]*", "[[:alpha:]]/*", ".*/*", "a/[b"]
)
def test_globs_mean_what_wcmatch_says(pattern):
    paths = ["a", "a/b.md", "a/x/c.md", "b.md", "b.md\n", ".git/b.md", "a/.b.md", "a/[b/c"]
    flags = glob.GLOBSTAR | glob.BRACE | glob.FORCEUNIX
    assert paths_matching(pattern, paths) == sorted(glob.globfilter(paths, pattern, flags=flags))


def test_a_glob_with_many_wildcards_gets_its_result_on_long_names(run):
    names = ["a" * 250, "a" * 250 + "b"]
    assert run(searching.find_paths("*a*a*a*b", names)) == names[1:]


def test_a_glob_with_too_many_alternatives_is_refused():
    with pytest.raises(Invalid, match="too many wildcards or alternatives"):
        paths_matching("{a,b}" * 12, ["a"])


@pytest.mark.parametrize(
    ("pattern", "ending"),
    [(r"^\w+$", "\N{COMBINING ACUTE ACCENT}"), (r"^\w+$", "²"), (r"^[[:alpha:]]+$", "a")],
)
@pytest.mark.filterwarnings("ignore:Possible nested set")
def test_a_schemas_pattern_means_the_same_on_a_long_text(run, pattern, ending):
    answers = (json.dumps("a" * length + ending) for length in (1, 30_000))
    short, long = (run(graded(fits({"pattern": pattern}), each)).outcome for each in answers)
    assert short == long != "ungraded"


def doubling(times):
    refer = [{"$ref": f"#/$defs/{n + 1}"} for n in range(times)]
    steps = {str(n): {"allOf": [each, each]} for n, each in enumerate(refer)}
    return {"$ref": "#/$defs/0", "$defs": {**steps, str(times): {}}}


MANY_OBJECTS = [{"n": n} for n in range(20_000)]


@pytest.mark.parametrize(
    ("schema", "value", "outcome", "evidence"),
    [
        ({"uniqueItems": True}, MANY_OBJECTS, "passed", "It fits"),
        ({"uniqueItems": True}, [{"n": [1]}, {"n": [1.0]}], "failed", "non-unique"),
        ({"uniqueItems": True}, [1, True, [0], [False], {}, [], "1"], "passed", "It fits"),
        ({"pattern": "(?=.*?A)"}, "tea " * 50_000, "failed", "tea tea"),
        ({"pattern": "^te"}, "coffee", "failed", "does not match"),
        ({}, float("nan"), "failed", "not JSON"),
        ({"$ref": "#"}, 1, "ungraded", "circle"),
        ({"type": 1, "enum": MANY_OBJECTS}, 1, "ungraded", "not a JSON Schema"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_schemas(run, schema, value, outcome, evidence):
    evaluation = run(graded(fits(schema), json.dumps(value)))
    assert evaluation.outcome == outcome
    assert evidence in evaluation.evidence


def test_a_schema_whose_references_multiply_is_stopped(run, monkeypatch):
    monkeypatch.setattr("skillgrid.cases.checks.json_schema._SCHEMA_SECONDS", 0.2)
    assert run(graded(fits(doubling(40)), "1")).fault.code == "check_timeout"


@pytest.mark.parametrize(
    ("command", "runs"),
    [
        ("cat <<'EOF' > a\nrm -r b\n  EOF\nls", "cat <<'EOF' > a\n\nls"),
        ("cat <<EOF\nrm b", "cat <<EOF\nrm b"),
        ("ls\n\n  # rm b\npwd # here", "ls\n\npwd # here"),
        ("<<a\n" * 30_000 + "\n" * 100_000, "<<a\n" * 30_000 + "\n" * 100_000),
    ],
    ids=range(4),
)
def test_what_a_command_runs(command, runs):
    assert without_heredocs_and_comments(command) == runs
