"""Every parser meets damaged input, seeded and brief. `make fuzz` does the same at length."""

import json
import time
from dataclasses import replace
from random import Random

import pytest

from benchmarks.fuzz.parsers import damaged, fault_in, text_of
from benchmarks.fuzz.target import as_one_text
from benchmarks.fuzz.targets import TARGETS
from skillgrid.attempts.workspace.patches import changes_in
from skillgrid.attempts.workspace.tree import Tree
from skillgrid.eval_formats.reader import read_suite
from skillgrid.formats.frontmatter import read_document
from skillgrid.kit.problems import Invalid
from tests.support.samples import skill_md

BY_NAME = {target.name: target for target in TARGETS}
LONG = 200_000
BLANK = "a" + " " * LONG + "b"


def evals(document, name="evals.json"):
    text = document if isinstance(document, str) else json.dumps(document)
    return "eval files of cases", as_one_text({f"evals/{name}": text})


def case(**fields):
    return evals([{"prompt": "Tea?", **fields}])


def waza(kind, **config):
    return evals({"inputs": {"prompt": "Tea?"}, "graders": [{"type": kind, "config": config}]})


def promptfoo(prompt):
    tests = [{"vars": {"tea": "sencha"}, "assert": [{"type": "contains", "value": "a"}]}]
    return evals({"prompts": [prompt], "tests": tests})


def skill(name, body, **files):
    return name, as_one_text({"SKILL.md": skill_md(body=body), **files})


# Those that are long would take minutes, were their time to grow faster than they do.
HARD_INPUTS = {
    "a tag that does not fit its value": ("plain YAML", "a: !!int tea"),
    "carriage returns alone": ("Markdown", "a\r\r\r# b\r[c](d)"),
    "an escaped NUL in a link": skill("lint", "[a](references/a%00.md)"),
    "an escaped NUL in a cell's list": evals('prompt,must_contain\nTea?,["a\\u0000"]', "a.csv"),
    "an escaped NUL in a chat": promptfoo('[{"role": "user", "content": "a\\u0000"}]'),
    "a nested prompt": promptfoo("[" * 3000),
    "nested TOML": ("skillgrid.toml", "a = " + "[" * 3000),
    "a long number in TOML": ("skillgrid.toml", "a = " + "9" * 5000),
    "spaces among files": case(files=BLANK),
    "spaces among tags": case(tags=BLANK),
    "spaces among packages": case(packages=BLANK),
    "spaces in a cell's list": evals(f"prompt,must_contain\nTea?,a{BLANK[-120_000:]}", "a.csv"),
    "digits in a heading": evals(f"prompt,expectation,{'1' * 120_000}a\nTea?,Is kind,", "a.csv"),
    "a long option": case(checks=[{"text": "Is kind", "max" * 60_000 + "ǰ": 1}]),
    "a long word in a command": waza("program", command="a" * LONG),
    "escaped quotes in code": waza("code", assertions=["\\'" * (LONG // 2)]),
    "many phrases": waza("text", contains=["a"] * 40_000),
    "many addresses of files": promptfoo("a" + "file://" * 15_000),
    "wildcards in a row": ("gitignore", "tea/" + "*a" * 20 + "c"),
    "half of a surrogate pair after thinking": (
        "providers' replies",
        json.dumps(
            {
                "content": [
                    {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"},
                    {"type": "text", "text": "\ud800"},
                ]
            }
        ),
    ),
    "a line that is no object": ("stream of codex", "[]\n1\nnull"),
    "empty lines as last words": ("stream of codex", "\n" * 60_000 + "a"),
    "an entry that never ends": (
        "catalogs",
        "<skills_instructions>\n- " + "a: (file: " * 5000 + "\n</skills_instructions>",
    ),
    "catalogs that never end": ("catalogs", "<skills_instructions>\n" * 20_000),
    "a long pattern for a skill's name": evals(
        {
            "execution": {"prompt": "Tea?"},
            "schema_version": "1.1",
            "graders": [{"type": "tool_used", "tool": "Skill", "input_match": "[" * 50_000}],
        },
        "case.yaml",
    ),
    "a long pattern for a tool": waza("tool_constraint", expect_tools=["[" * 50_000]),
    "many variables": ("prompts and instructions", "${input:a} " * 10_000),
    "many globs": (
        "prompts and instructions",
        "---\napplyTo: " + "a," * 20_000 + "\n---\n" + "b " * 10_000,
    ),
    "many at signs": ("prompts and instructions", "---\napplyTo: a\n---\n" + "a@" * 20_000),
}


@pytest.mark.parametrize("target", TARGETS, ids=list(BY_NAME))
def test_damaged_input_is_read_or_refused(target):
    random = Random(target.name)
    texts = [damaged(target, random) for _ in range(1 if target.is_slow else 30)]
    if not target.is_slow:
        texts += map(text_of, target.seeds)

    assert [fault for text in texts if (fault := fault_in(target, text))] == []


@pytest.mark.parametrize("name", HARD_INPUTS)
def test_hard_input_is_read_or_refused(name):
    target, text = HARD_INPUTS[name]

    fault = fault_in(BY_NAME[target], text)

    assert fault is None, (fault.kind, fault.place, fault.detail)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[" + "[]," * 300_000 + "[]]", "over 200,000 keys and values"),
        ("cases: [" + "a," * 200_000 + "]", "over 200,000 keys and values"),
        (
            json.dumps([{"prompt": f"Tea {n}?", "packages": [f"a{n}"]} for n in range(501)]),
            "over 500 packages",
        ),
        (
            f"c: &c [{'k,' * 100}]\ncases:\n" + "- {prompt: a, checks: *c}\n" * 1001,
            "100,000 checks",
        ),
    ],
    ids=["JSON", "YAML", "packages", "checks"],
)
def test_an_eval_file_that_would_swell_is_refused(text, words):
    with pytest.raises(Invalid, match=words):
        read_suite(text.encode(), "tea-timer")


def test_cases_with_one_key_are_numbered_around_those_that_have_a_number():
    entries = [{"id": key, "prompt": "Tea?"} for key in ("a", "a-3", "a", "a", "a", "a-2")]

    cases = read_suite(json.dumps(entries).encode(), "tea-timer").cases

    assert [case.key for case in cases] == ["a", "a-3", "a-2", "a-4", "a-5", "a-2-2"]


def test_a_patch_of_many_hunks_finds_each_in_a_long_file():
    numbers = range(20_000)
    tree = Tree([{"a": "".join(f"{n}\n" for n in numbers).encode()}])
    patch = "*** Update File: a\n" + "".join(f"@@\n-{n}\n" for n in numbers[::7])

    [(_, patched)] = changes_in(patch, tree)

    assert patched.decode().split() == [str(n) for n in numbers if n % 7]


def test_a_frontmatter_of_endless_keys_is_refused():
    with pytest.raises(Invalid, match="over 50,000 keys"):
        read_document("---\n" + "a: [\n" * 50_001 + "---\n")


def test_the_fuzzer_notices_a_crash_and_a_hang():
    def spin(_text):
        while time.process_time():
            pass

    assert fault_in(replace(TARGETS[0], parse=int), "tea").kind == "crash"
    assert fault_in(replace(TARGETS[0], parse=spin), "tea", seconds=0.01).kind == "hang"
