"""Public files, as their authors wrote them. EXPECTED.tsv lists what each should give."""

import csv

import pytest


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
    for row in (row for row in rows if row["kind"] in ("evals", "triggers")):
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
            case["checks"] if row["kind"] == "evals" else case["should_trigger"] is not None
            for case in cases
        ), home

    assert found == expected
