"""Lint on a folder of skills, by the command and by its route."""

import json

import pytest

from tests.support.client import codes, problem
from tests.support.samples import CLAUDE, skill_md, write_files

SMALL_CONTEXT = "anthropic/claude-haiku-4-5"
PDF = "Extracts text and tables from PDF files. Use when the user wants to read or parse a PDF."
PDF_AGAIN = "Use this skill to parse PDFs: reads a PDF file, extracting its tables and its text."
TESTING = "Writes unit tests for {} code, with fixtures, mocks and coverage reports."


def skills(**descriptions):
    return {
        f"{name}/SKILL.md": skill_md(name, json.dumps(text)) for name, text in descriptions.items()
    }


@pytest.fixture
def lint(skillgrid, tmp_path, monkeypatch):
    def run(files, *flags):
        monkeypatch.chdir(write_files(tmp_path / "repository", files))
        return skillgrid("lint", ".", *flags)

    return run


@pytest.mark.parametrize(
    ("descriptions", "expected"),
    [
        ({"pdf": PDF, "documents": PDF_AGAIN}, [["documents", "pdf"]]),
        ({"pdf": PDF, "merge": "Merges and splits PDF files. Use when the user wants that."}, []),
        ({"java": TESTING.format("Java"), "ruby": TESTING.format("Ruby")}, []),
        ({"java": TESTING.format("Java"), "tests": TESTING.format("any")}, [["java", "tests"]]),
        ({"a": "从文件中提取文本和表格", "b": "提取文件中的表格和文本"}, [["a", "b"]]),
        ({"a": PDF, "b": PDF, "c": PDF}, [["a", "b"], ["a", "c"]]),
        ({"a": "", "b": ""}, []),
    ],
)
def test_descriptions_that_say_the_same_are_warned_of(lint, descriptions, expected):
    report = json.loads(lint(skills(**descriptions), "--json").stdout)

    assert [clash["names"] for clash in report["clashes"]] == expected
    assert codes(report["findings"]).count("near_duplicate") == len(expected)


def test_a_broken_skill_stops_no_other_and_only_different_skills_share_a_name(lint, tmp_path):
    files = {
        "a/tea-timer/SKILL.md": skill_md(),
        "b/tea-timer/SKILL.md": skill_md(),
        "c/tea-timer/SKILL.md": skill_md(body="Other advice."),
        "linked/SKILL.md": skill_md("linked", PDF),
        "torn/SKILL.md": skill_md("torn", "Mends bicycles.", "See [this](gone.md)."),
        "torn/evals/evals.json": "{",
    }
    write_files(tmp_path / "repository", files)
    (tmp_path / "repository/linked/outside").symlink_to(tmp_path)

    ran = lint({}, "--json")

    report = json.loads(ran.stdout)
    assert (ran.exit_code, report["errors"], report["skills"]) == (1, 3, 4)
    found = {each["code"]: each["path"] for each in report["findings"]}
    assert (found["symbolic_link"], found["dead_reference"]) == ("linked", "torn/SKILL.md")
    [clash] = report["clashes"]
    assert clash["code"] == "same_name"
    assert clash["paths"] == ["a/tea-timer/SKILL.md", "c/tea-timer/SKILL.md"]


def test_a_full_catalog_names_the_skills_that_a_preview_shows_by_name_alone(lint, api):
    files = skills(**{f"skill-{n:02}": f"Topic{n:02} " * 25 + "only." for n in range(12)})

    report = json.loads(lint(files, "--json", "-m", SMALL_CONTEXT).stdout)
    roomy = json.loads(lint(files, "--json", "-m", CLAUDE).stdout)["catalogs"][0]

    claude, codex, gemini = report["catalogs"]
    assert claude["built_in_size"] < claude["budget"] < claude["size"] < roomy["budget"]
    assert (roomy["name_only"], codex["left_out"], gemini["budget"]) == ([], [], None)

    def previewed(path):
        others = [{"content": text} for other, text in files.items() if other != path]
        body = {"skill": {"content": files[path]}, "competitors": others, "model": SMALL_CONTEXT}
        clients = api.ok("POST", "/v1/previews", json=body)["clients"]
        return next(each["listed_as"] for each in clients if each["client"] == "claude-code")

    kept = [path for path in files if path not in claude["name_only"]]
    assert (previewed(kept[-1]), previewed(claude["name_only"][0])) == ("whole", "name_only")

    sent = [{"path": path[:8], "files": {"SKILL.md": text}} for path, text in files.items()]
    by_route = api.ok("POST", "/v1/lint/folder", json={"skills": sent, "model": SMALL_CONTEXT})
    assert by_route | {"evals": []} == report


def test_a_long_list_of_one_finding_is_shortened_unless_all_are_asked_for(lint):
    files = {f"s{n}/SKILL.md": skill_md(f"s{n}", f"Topic{n}"[::-1], body="") for n in range(8)}

    brief, whole = lint(files), lint(files, "--all")

    assert (brief.stdout.count("[no_body]"), whole.stdout.count("[no_body]")) == (5, 8)
    assert "And 3 more warnings, which --all lists: 3 no_body." in brief.stdout
    assert (brief.exit_code, brief.stdout.splitlines()[-1]) == (0, "0 errors, 8 warnings.")


def test_the_route_takes_stored_skills_and_reports_one_that_it_cannot_read(api):
    api.skill(skill_md("pdf", PDF))
    sent = [
        "pdf",
        {"path": "x/documents", "files": {"SKILL.md": skill_md("documents", PDF)}},
        {"path": "x/empty", "files": {"notes.txt": "Nothing"}},
    ]

    report = api.ok("POST", "/v1/lint/folder", json={"skills": sent})

    assert [(each["code"], each["path"]) for each in report["findings"]] == [
        ("skill_file_missing", "x/empty"),
        ("near_duplicate", "x/documents/SKILL.md"),
    ]
    twice = api.post("/v1/lint/folder", json={"skills": ["pdf", "pdf"]})
    assert "twice" in problem(twice, 422, "invalid_request")


def test_nothing_in_a_folder_is_passed_over_in_silence(skillgrid, tmp_path):
    text = skill_md("tea")
    folder = write_files(tmp_path / "all", {"a/skills/tea/SKILL.md": text, "b/tea/SKILL.md": ""})
    (folder / "b/tea/SKILL.md").write_text(text, "utf-16")
    (folder / "a/skills/gone").symlink_to(tmp_path / "nowhere")

    ran = skillgrid("lint", folder, "--json")
    (folder / "a/skills/gone").unlink()
    (folder / "a/SKILL.md").write_text(skill_md("a"))

    assert "byte_order_mark" in codes(json.loads(ran.stdout)["findings"])
    assert "links to nothing" in " ".join(ran.stderr.split())
    assert "name that folder" in " ".join(skillgrid("lint", folder / "a").stderr.split())
