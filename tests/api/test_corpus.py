"""Public files, as their authors wrote them. EXPECTED.tsv lists what each should give."""

import csv
import re

import pytest

from skillgrid.eval_formats.reader import read_suite
from skillgrid.local.on_disk import DiskFixtures
from tests.support.javascript import compare_with_node
from tests.support.samples import skill_md


@pytest.fixture
def rows(corpus):
    with (corpus / "EXPECTED.tsv").open() as listing:
        return [
            {**row, "path": corpus / row["path"]} for row in csv.DictReader(listing, delimiter="\t")
        ]


def upload(api, path, **params):
    headers = {"Content-Type": "text/markdown"}
    return api.ok("POST", "/v1/skills", content=path.read_bytes(), headers=headers, params=params)


def test_public_skills_prompts_and_instructions_have_their_names(api, rows):
    found, expected = [], []
    for row in rows:
        path = row["path"]
        if row["kind"] in ("skill", "prompt", "instructions"):
            skill = upload(api, path, name=path.parent.name, filename=path.name)
            found.append((skill["type"], skill["name"], bool(skill["description"])))
            expected.append(
                (row["kind"].removesuffix("s"), row["name"] or path.name.split(".")[0], True)
            )

    assert found == expected


def test_public_eval_files_have_their_counts(api, rows):
    found, expected = [], []
    for row in (row for row in rows if row["kind"] in ("evals", "triggers", "vally")):
        home = row["path"].parents[1]
        if (home / "SKILL.md").exists():
            skill = upload(api, home / "SKILL.md")
        else:
            skill = api.ok("POST", "/v1/skills", json={"content": "Body", "name": home.name})
        cases = api.ok(
            "POST", f"/v1/skills/{skill['id']}/suites/import", content=row["path"].read_bytes()
        )["cases"]
        positives = sum(case["should_trigger"] is True for case in cases)
        found.append((home.name, len(cases), str(positives) if row["positives"] else ""))
        expected.append((home.name, int(row["count"]), row["positives"]))
        assert all(
            case["checks"] if row["kind"] != "triggers" else case["should_trigger"] is not None
            for case in cases
        ), home

    assert found == expected


def test_other_tools_files_have_all_their_cases_and_lack_only_scripts_that_are_not_there(corpus):
    top = corpus / "other-tools"
    with (top / "SOURCES.tsv").open() as listing:
        rows = [row for row in csv.DictReader(listing, delimiter="\t") if row["cases"].isdigit()]

    for row in (row for row in rows if row["format"] != "Harbor"):
        path = (top / row["path"]).resolve()
        suite = read_suite(path.read_bytes(), "", DiskFixtures(path, path.parents[1], {}))

        assert len(suite.cases) == int(row["cases"]), path
        assert all("did not come" in each.cause for each in suite.account.ungraded), path


def test_public_patterns_agree_with_node(corpus, node):
    cases = [
        c for path in corpus.glob("vally/*/*.yaml") for c in read_suite(path.read_bytes(), "").cases
    ]
    patterns = [check.pattern for case in cases for check in case.checks if check.type == "regex"]
    # Answers made of the patterns' own words, so that many match.
    words = [re.sub(r"\\s[+*]?|\\[a-zA-Z]|[\\()|?:+*^$]", " ", each) for each in patterns]
    texts = [
        "",
        "Café 😀\r\n",
        *(c.prompt for c in cases[::20]),
        *("\n".join(words[n::40]) for n in range(40)),
    ]

    differing, matches = compare_with_node(node, patterns, texts)

    assert (len(patterns), differing) == (728, [])
    assert matches > 5000


def test_the_largest_public_file_runs(api, corpus, simulator):
    file = next(corpus.glob("vally/*/skill-behavior.eval.yaml")).read_bytes()
    suite = api.ok("POST", f"/v1/skills/{api.skill(skill_md())['id']}/suites/import", content=file)

    run = api.run(kind="conformance", suite_id=suite["id"], cases=None, repeats=1, budget_usd=40)

    report = run["report"]
    assert (report["result"], run["progress"]["finished"], report["faults"]) == ("passed", 197, {})
    assert report["advisory"]["failed"] > 100
    assert sum(shape["pass_rate"]["n"] for shape in report["shapes"].values()) == 197
