"""Which skills a folder holds, and what they are known by."""

import shutil

import pytest

from skillgrid.kit.problems import Invalid
from skillgrid.local import walking
from skillgrid.local.assets import assets_in
from skillgrid.local.discovery import load_skills, siblings_of_each, skill_paths
from skillgrid.local.project_file import ProjectFile
from skillgrid.local.repository import Snapshot
from tests.support.samples import GPT, probes, skill_md, write_files

GIT = {".git/HEAD": ""}


def skills(*folders, body="Steep."):
    return {f"{each}/SKILL.md": skill_md(each.split("/")[-1], body=body) for each in folders}


def plugin(folder, name):
    return {f"{folder}/.claude-plugin/plugin.json": {"name": name}}


def found_in(folder):
    return [path.relative_to(folder).as_posix() for path in skill_paths(folder)]


def slugs(*paths):
    return [local.slug for local in load_skills(paths).skills]


def test_skills_are_found_at_any_depth_and_fixtures_are_not(tmp_path):
    wanted = [".agents/skills/a", ".claude/skills/b", "market/x/y/skills/c", "skills/evals"]
    others = ["evals/case/d", "node_modules/e", ".git/f", "market/x/y/skills/c/examples/g"]
    prompts = {".github/prompts/h.prompt.md": "Go.", "i.instructions.md": "Be."}
    write_files(tmp_path, skills(*wanted, *others) | prompts)

    assert found_in(tmp_path) == sorted([*wanted, *prompts])
    assert skill_paths(tmp_path / wanted[2]) == [tmp_path / wanted[2]]
    assert skill_paths(tmp_path / ".github/prompts") == [tmp_path / ".github/prompts"]


@pytest.mark.parametrize("git", [GIT, {}])
def test_what_gitignore_leaves_out_is_found_only_if_named(tmp_path, git):
    ignores = {".gitignore": "build/\n[\n!\n*-draft\n", "kit/.gitignore": "/old\n!good-draft\n"}
    folders = ["build/a", "kit/old", "kit/b-draft", "kit/good-draft", "kit/x/old"]
    write_files(tmp_path, git | ignores | skills(*folders))

    assert found_in(tmp_path) == ["kit/good-draft", "kit/x/old"]
    assert ("b-draft" in found_in(tmp_path / "kit")) == (not git)
    assert found_in(tmp_path / "build") == ["a"]


def test_a_folder_that_gitignore_brings_back_does_not_bring_all_that_is_in_it(tmp_path):
    ignores = {".gitignore": "old/\n.claude/**\n!.claude/skills/\n!.claude/skills/a/**\n!**/a\n"}
    write_files(tmp_path, ignores | skills(".claude/skills/a", ".claude/skills/b", "a/old/c"))

    assert found_in(tmp_path) == [".claude/skills/a"]


def test_links_lead_to_skills_and_no_further(tmp_path):
    write_files(tmp_path, skills("top/own", "src/a", "pack/skills/b", "disk/far/away/c", "beside"))
    write_files(tmp_path, {"secret": "Not a prompt."})
    links = {"a": "../src/a", "alias": "own", "pack": "../pack", "disk": "../disk", "up": ".."}
    links |= {"here": ".", "self": "self", "gone": "nowhere", "x.prompt.md": "../secret"}
    for name, target in links.items():
        (tmp_path / "top" / name).symlink_to(target)

    assert found_in(tmp_path / "top") == ["a", "own", "pack/skills/b"]


def test_a_folder_with_no_skill_or_too_many_is_refused(tmp_path, monkeypatch):
    write_files(tmp_path, skills("many/a", "many/b", "none/c") | {"none/.gitignore": "c"})
    monkeypatch.setattr(walking, "MOST_SKILLS", 1)

    with pytest.raises(Invalid, match=r"nor has any folder in it\. What \.gitignore"):
        load_skills([tmp_path / "none"])
    with pytest.raises(Invalid, match="over 1 skills"):
        load_skills([tmp_path / "many"])
    with pytest.raises(Invalid, match="over 2 folders"):
        walking.FolderSearch(tmp_path, most_folders=2).run()


def test_a_broken_skill_is_an_error_only_if_named(tmp_path):
    write_files(tmp_path, skills("a", "b", "c") | {"b/evals/evals.json": "[{"})

    found = load_skills([tmp_path, tmp_path / "c"])

    assert [each.path for each in found.broken] == [tmp_path / "b"]
    assert (len(found.skills), found.in_folder) == (2, {tmp_path / "a"})
    with pytest.raises(Invalid, match=r"evals\.json"):
        load_skills([tmp_path, tmp_path / "b"])


def test_copies_are_taken_once_with_the_eval_files_of_all(tmp_path):
    files = {
        "skills/a/evals/first.json": probes(1),
        ".claude/skills/a/evals/first.json": probes(2),
        ".claude/skills/a/evals/second.json": probes(3),
    }
    write_files(tmp_path, GIT | skills(".claude/skills/a", "skills/a") | files)

    [local] = load_skills([tmp_path]).skills

    assert (local.slug, local.path) == ("a", tmp_path / "skills/a")
    assert [len(file.read.cases) for file in local.evals] == [1, 3]
    assert ".claude/skills/a/evals/first.json: It is not run" in local.warnings[0]


def test_namesakes_have_the_same_slugs_however_they_are_named(tmp_path):
    expected = {
        ".claude/skills/lone": ".claude:lone",
        "a/tools/skills/review": "a/tools:review",
        "b/tools/skills/review": "b/tools:review",
        "plugins/one/skills/review": "shop:review",
        "plugins/two/skills/lone": "lone",
    }
    top = write_files(tmp_path / "first", GIT | plugin("plugins/one", "shop"))
    for folder in expected:
        write_files(top, skills(folder, body=folder) | {f"{folder}/evals/a.json": probes(1)})
    clone = shutil.copytree(top, tmp_path / "second")
    paths = {path.relative_to(clone).as_posix() for path in clone.rglob("*")}

    in_ci = assets_in(Snapshot(clone, paths), ProjectFile(models=[GPT])).assets

    assert slugs(top) == list(expected.values())
    assert {path: local.slug for path, local in in_ci.items()} == expected
    assert {folder: slugs(top / folder / "SKILL.md")[0] for folder in expected} == expected
    assert slugs(top / "plugins") == ["shop:review", "lone"]


def test_an_ignored_build_is_a_version_of_its_skill(tmp_path):
    write_files(tmp_path, GIT | {".gitignore": "dist"} | skills("src/a"))
    write_files(tmp_path, skills("dist/a", body="Built."))

    assert slugs(tmp_path / "src/a") == slugs(tmp_path / "dist/a") == ["a"]


def test_siblings_are_those_of_the_plugin_or_else_of_the_folder(tmp_path):
    in_plugin = skills("kit/skills/a", "kit/skills/deep/b", "kit/.claude/skills/for-developers")
    write_files(tmp_path, plugin("kit", "kit") | in_plugin | skills("own/c", "own/d", "own/x/e"))
    write_files(tmp_path, {"own/broken/SKILL.md": skill_md("x" * 201)})

    def siblings(folder):
        [local] = load_skills([tmp_path / folder]).skills
        return [each.slug for each in siblings_of_each([local], print)[0]]

    assert (siblings("kit/skills/a"), siblings("own/c")) == (["b"], ["d"])


def test_each_skill_of_a_plugin_gets_its_own_of_the_shared_cases(tmp_path):
    def case(name, pattern=None):
        grader = f"tool_used\ntool: Skill\ninput_match: '{pattern}'" if pattern else "llm"
        return {
            f"evals/{name}/prompt.md": f"Do {name}.",
            f"evals/{name}/graders/it.md": f"---\ntype: {grader}\n---\nIt helps with {name}.\n",
        }

    cases = case("pdf-1") | case("pdf-forms-1") | case("either", "docx|p.f") | case("part", "pdf")
    write_files(tmp_path, GIT | skills("skills/docx", "skills/pdf", "skills/pdf-forms") | cases)

    found = load_skills([tmp_path]).skills

    assert {local.slug: {case.key for case in local.evals[0].read.cases} for local in found} == {
        "docx": {"either"},
        "pdf": {"either", "part", "pdf-1"},
        "pdf-forms": {"either", "part", "pdf-forms-1"},
    }
    assert not any("naming none" in warning for local in found for warning in local.warnings)
