"""Skills as zips and binary files, their diffs, and lint."""

import io
import stat
from zipfile import ZIP_BZIP2, ZipFile, ZipInfo

import pytest

from tests.support.client import problem
from tests.support.samples import binary, skill_md, zipped

PNG = b"\x89PNG\r\n\x00\xff"


@pytest.mark.both_databases
def test_a_zip_is_the_same_version_as_its_files_and_downloads_whole(api):
    clutter = dict.fromkeys(
        [
            "repo/tea/.env",
            "repo/tea/.git/HEAD",
            "repo/tea/evals/a.json",
            "__MACOSX/repo/tea/._SKILL.md",
        ],
        "x",
    )
    archive = zipped(
        {"repo/tea/SKILL.md": skill_md(), "repo\\tea\\assets\\pot.png": PNG, **clutter}
    )

    skill = api.ok("POST", "/v1/skills", content=archive)

    files = {"SKILL.md": skill_md(), "assets/pot.png": binary(PNG)}
    assert api.ok("POST", "/v1/skills", json={"files": files}) == skill
    download = api.get(f"/v1/skills/{skill['id']}/versions/1/download")
    with ZipFile(io.BytesIO(download.content)) as unpacked:
        assert {name: unpacked.read(name) for name in unpacked.namelist()} == {
            "tea-timer/SKILL.md": skill_md().encode(),
            "tea-timer/assets/pot.png": PNG,
        }
    assert api.ok("POST", "/v1/skills", content=download.content) == skill


def test_dangerous_zips_are_refused(api):
    link = ZipInfo("link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    main = {"SKILL.md": skill_md()}
    for archive, code, named in [
        (zipped(main | {"zeros": bytes(60 * 2**20)}), "skill_too_large", "50 MiB"),
        (zipped(main | {f"f{n}": "" for n in range(2001)}), "skill_too_large", "2,000 files"),
        (zipped(main | {"../up": ""}), "unreadable_zip", "'../up'"),
        (zipped(main | {"/root": ""}), "unreadable_zip", "'/root'"),
        (zipped(main | {link: "SKILL.md"}), "unreadable_zip", "symbolic link"),
        (zipped(main, ZIP_BZIP2), "unreadable_zip", "deflate"),
        (zipped({"a/SKILL.md": "", "b/SKILL.md": ""}), "unreadable_zip", "several skills"),
        (zipped(main)[:60], "unreadable_zip", "cannot be read"),
        (zipped({"README.md": ""}), "skill_file_missing", "SKILL.md"),
    ]:
        assert named in problem(api.post("/v1/skills", content=archive), 422, code)


def test_only_a_file_with_no_name_to_be_had_is_refused(api):
    def post(**body):
        skill = api.ok("POST", "/v1/skills", json=body)
        return skill["type"], skill["name"], len(skill["warnings"])

    problem(api.post("/v1/skills", json={"content": "Brew."}), 422, "skill_name_missing")
    assert post(content="Brew.", name="brew") == ("skill", "brew", 1)
    assert post(content="Brew.", filename="brew.prompt.md") == ("prompt", "brew", 0)
    assert post(files={"brew.instructions.md": "Brew."}) == ("instruction", "brew", 0)
    assert (
        api.ok("POST", "/v1/skills", content=zipped({"pour/SKILL.md": "Pour."}))["name"] == "pour"
    )
    assert len(api.items("/v1/skills")) == 4


@pytest.mark.both_databases
def test_versions_can_be_diffed(api):
    api.ok(
        "POST", "/v1/skills", json={"files": {"SKILL.md": skill_md(body="Boil."), "old.md": "Old"}}
    )
    files = {
        "SKILL.md": skill_md(body="Simmer.").replace("\n", "\r\n"),
        "pot.png": {"base64": "AA=="},
    }
    skill = api.ok("POST", "/v1/skills", json={"files": files})

    found = api.ok("GET", f"/v1/skills/{skill['id']}/diff")

    assert (found["base"], found["head"]) == (1, 2)
    assert [line for line in found["diff"].splitlines() if not line.startswith((" ", "@"))] == [
        *("--- a/SKILL.md", "+++ b/SKILL.md", "-Boil.", "+Simmer."),
        *("--- a/old.md", "+++ /dev/null", "-Old", "\\ No newline at end of file"),
        "Files /dev/null and b/pot.png differ",
    ]


def test_lint_stores_nothing_and_calls_no_model(api, simulator):
    archive = zipped({"other/SKILL.md": skill_md(description="Fixes #1", body="[a](a.md)")})

    report = api.ok("POST", "/v1/lint", content=archive)

    assert [(f["line"], f["code"]) for f in report["findings"]] == [
        (2, "name_not_folder"),
        (3, "description_cut"),
        (5, "dead_reference"),
    ]
    assert api.ok("POST", "/v1/lint", json={"content": skill_md()}) == {"errors": 0, "findings": []}
    assert (report["errors"], api.items("/v1/skills"), simulator.calls) == (3, [], [])
