"""An uploaded folder: how it is unpacked, and that nothing around it is read."""

import asyncio
import json
import stat
import tempfile
from unicodedata import normalize
from zipfile import ZipInfo

import pytest

from skillgrid.batches.file_preview import preview_file
from skillgrid.cli import project_settings as command_settings
from skillgrid.eval_formats.reader import read_suite
from skillgrid.folder_imports import reader
from skillgrid.folder_imports.child import ReadWatch
from skillgrid.folder_imports.listing import tree_of_upload
from skillgrid.folder_imports.project_settings import RUN_KEYS
from skillgrid.folder_imports.reading import read_unpacked
from skillgrid.folder_imports.schemas import FolderUpload
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import SkillType
from skillgrid.local import unpacking
from skillgrid.local.discovery import load_skills
from skillgrid.local.unpacking import tree_of_zip, write_tree
from skillgrid.settings import Settings
from tests.support.folders import SHARED_CASES, as_texts
from tests.support.samples import GPT, probes, skill_md, write_files, zipped

TASKS = {"evals": [{"prompt": "Total it.", "files": ["evals/café.csv"], "checks": ["Says 3"]}]}
SKILL = as_texts({"SKILL.md": skill_md(), "evals/evals.json": TASKS, "evals/café.csv": "1,2"})


def under(top, files=SKILL):
    return {f"{top}{path}": content for path, content in files.items()}


def read(tmp_path, data):
    tree = tree_of_zip(data if isinstance(data, bytes) else zipped(as_texts(data)))
    return read_unpacked(write_tree(tree, tmp_path / "upload", "tea").top, {})


def without_utf8_flags(data):
    """As macOS writes a zip. With deflate, these are the flags and the method of each header."""
    return data.replace(b"\x00\x08\x08\x00", b"\x00\x00\x08\x00")


@pytest.mark.parametrize(
    "data",
    [
        SKILL,
        under("tea/"),
        under("./tea/"),
        under("tea/") | {"__MACOSX/tea/._SKILL.md": "\0", ".DS_Store": "\0"},
        {path.replace("/", "\\"): content for path, content in under("tea/").items()},
        under("tea/") | {"tea/": "", "tea/evals/": ""},
        without_utf8_flags(zipped(under("tea/"))),
        {normalize("NFD", path): content for path, content in SKILL.items()},
    ],
    ids=["no top", "one top", "dot", "macOS", "backslashes", "folders", "UTF-8", "NFD"],
)
def test_a_zip_is_read_however_it_was_made(tmp_path, data):
    [skill] = read(tmp_path, data).skills

    assert (skill.path, list(skill.entry.files)) == ("tea", ["SKILL.md"])
    assert [file.path for file in skill.eval_files] == ["tea/evals/evals.json"]
    assert skill.entry.suites[0].cases[0].files == {"evals/café.csv": "1,2"}


def test_the_command_line_runs_the_eval_files_inside_a_zip(tmp_path):
    (tmp_path / "tea.zip").write_bytes(zipped(under("tea/")))
    (tmp_path / "bad.zip").write_bytes(zipped(SKILL | {"evals/evals.json": '{"evals": [{'}))

    [file] = load_skills([tmp_path / "tea.zip"]).only_skill.evals

    assert (file.path, file.suite_name) == (tmp_path / "tea.zip/tea/evals/evals.json", "evals")
    assert file.read.cases[0].files == {"evals/café.csv": "1,2"}
    with pytest.raises(Invalid, match=r"bad\.zip/bad/evals/evals\.json: It is not valid JSON"):
        load_skills([tmp_path / "bad.zip"])


@pytest.mark.parametrize("name", ["tea-timer", "../../../tea-timer", "{outside}/tea-timer"])
@pytest.mark.parametrize("top", ["tea/", "skills/tea/"])
def test_nothing_around_the_folder_is_read(tmp_path, name, top):
    outside = tmp_path / "tests"
    bait = [{"prompt": "The canary?", "should_trigger": True}]
    around = {".git/HEAD": "", ".gitignore": "tea\n", "secret.txt": "canary"}
    around |= {f"{each}/t.json": bait for each in ("evals/tea", "evals/tea-timer", "tea-timer")}
    write_files(outside, around)
    paths = ["secret.txt", "../secret.txt", "../../secret.txt", str(outside / "secret.txt")]
    tasks = [{"prompt": "Read it.", "files": [path], "checks": ["Reads it"]} for path in paths]
    tasks += [{"prompt_file": "../" * up + "secret.txt", "checks": ["Reads"]} for up in (3, 4)]
    skill = {"SKILL.md": skill_md(name.format(outside=outside))}

    with_tasks = read(outside, under(top, skill | {"evals/evals.json": tasks}))
    (outside / "upload").rename(tmp_path / "done")
    bare = read(outside, under(top, skill))

    assert [len(each.eval_files) for each in (*with_tasks.skills, *bare.skills)] == [1, 0]
    assert "canary" not in with_tasks.model_dump_json()


def test_the_watch_refuses_what_is_outside_and_notes_what_is_read(tmp_path):
    watch = ReadWatch(tmp_path / "upload")

    watch("open", (tmp_path / "upload/SKILL.md", "r", 0))

    assert watch.read == {tmp_path / "upload/SKILL.md"}
    for event in ("open", "os.scandir", "os.listdir"):
        with pytest.raises(PermissionError, match="outside the folder"):
            watch(event, (f"{tmp_path}/upload/../other",))


def test_no_path_of_the_server_is_in_a_slug_or_a_message(tmp_path):
    namesakes = {f"{top}skills/tea/SKILL.md": skill_md("tea", body=top) for top in ("", "a/")}
    others = {
        "a/skills/tea/evals/notes.json": "{}",
        "b/SKILL.md": skill_md(),
        "b/evals/e.json": "[",
    }

    found = read(tmp_path, under("kit/", namesakes | others))

    assert [each.entry.slug for each in found.skills] == ["a:tea", "kit:tea"]
    assert found.broken[0].startswith("kit/b/evals/e.json: ")
    assert found.skills[0].warnings[0].startswith("kit/a/skills/tea/evals/notes.json: ")
    assert tmp_path.name not in found.model_dump_json()


def test_secrets_and_links_are_not_unpacked(tmp_path):
    link = ZipInfo("tea/notes.md")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    private = dict.fromkeys([".env", ".git/config", "evals/.env.local", ".venv/a.py"], "canary")
    sent = FolderUpload(files=under("tea/", SKILL | private), other_paths=["tea/.netrc", "../up"])

    of_zip, of_files = tree_of_zip(zipped(sent.files | {link: "../x"})), tree_of_upload(sent)
    top = write_tree(of_zip, tmp_path, "").top

    assert of_zip.files.keys() == of_files.files.keys() == under("tea/").keys()
    assert of_files.unsent == {}
    assert "symbolic links: tea/notes.md" in of_zip.warnings[0]
    assert "'../up'" in of_files.warnings[0]
    assert list((top / ".git").iterdir()) == []


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "The folder is empty"),
        ({"../SKILL.md": ""}, "not a relative path"),
        ({"a": "", "a/SKILL.md": ""}, "cannot be unpacked"),
        ({"SKILL.md": "x" * 2000}, "unpacks to over"),
        ({f"{number}.md": "" for number in range(11)}, "over 10 files or folders"),
        ({"a/" * 11 + "SKILL.md": ""}, "over 10 files or folders"),
        ({"README.md": ""}, "has no SKILL.md"),
    ],
)
def test_a_zip_that_cannot_be_used_is_refused_with_the_cause(tmp_path, monkeypatch, files, message):
    monkeypatch.setattr(unpacking, "MOST_PATHS", 10)
    monkeypatch.setattr(unpacking, "_LARGEST_FOLDER_BYTES", 1000)

    with pytest.raises(Invalid, match=message):
        read(tmp_path, files)


def test_a_folder_that_is_too_slow_to_read_is_refused_and_removed(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "_MAX_SECONDS", 0.01)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    with pytest.raises(Invalid, match="seconds to read"):
        asyncio.run(reader.read_folder_upload(zipped(SKILL), "tea", {}))

    assert list(tmp_path.glob("skillgrid-folder-*")) == []


def test_the_project_file_gives_settings_and_field_names_but_no_consent(tmp_path):
    settings = f'models = ["{GPT}"]\nrepeats = 4\nbudget_usd = 500\nallow_unpriced = true\n'
    own_names = {"evals/t.json": [{"zork": "Tea?", "should_trigger": True}]}
    project = {"skillgrid.toml": settings + 'fields = {zork = "prompt"}'}

    found = read(tmp_path, {"SKILL.md": skill_md()} | own_names | project)

    assert found.project_settings == {"models": [{"model": GPT, "client": "generic"}], "repeats": 4}
    assert "$500.00 is not taken" in found.warnings[0]
    assert found.skills[0].entry.suites[0].cases[0].prompt == "Tea?"
    not_for_a_run = {"allow_unpriced", "subscription", "fields"}
    assert command_settings._PARAMETERS.keys() - not_for_a_run == RUN_KEYS


def tasks(number, **fields):
    return [{"prompt": f"Task {n}", "checks": ["Does it"], **fields} for n in range(number)]


def preview(content):
    text = content if isinstance(content, str) else json.dumps(content)
    file = read_suite(text.encode(), "tea-timer")
    return preview_file(file, "tea-timer", SkillType.SKILL, Settings())


@pytest.mark.parametrize(
    ("cases", "kind", "arms", "advisory"),
    [
        (probes(2, 2), "behavioral", None, None),
        (probes(10, 10), "trigger", None, False),
        (tasks(2), "regression", None, None),
        (tasks(2, should_trigger=True), "regression", ["discover"], None),
        (tasks(26), "conformance", None, False),
        ([], None, None, None),
    ],
)
def test_a_file_by_itself_gets_a_kind_that_takes_it(cases, kind, arms, advisory):
    found = preview({"evals": cases})

    assert (found.suitable_kind, found.arms, found.advisory) == (kind, arms, advisory)


@pytest.mark.parametrize(("runs", "repeats"), [(5, 5), ("5", 5), (5.0, 5), ([{"id": 1}], None)])
def test_a_number_of_runs_is_the_repeats(runs, repeats):
    assert preview({"runs": runs, "evals": tasks(1)}).repeats == repeats


def test_a_file_by_itself_loses_nothing_silently():
    cases = [*tasks(1, files=["data/a.csv"]), {"id": "idle", "prompt": "Nothing to grade"}]

    found, shared = preview({"runs": 5, "evals": cases}), preview(SHARED_CASES)

    assert (found.repeats, found.ungradable_keys) == (5, ["idle"])
    assert found.missing_files == ["data/a.csv"]
    assert "Pick the skill's whole folder" in found.warnings[-1]
    assert [case.prompt for case in shared.cases] == ["How long for sencha?"]
    assert (shared.account.cases, shared.warnings) == (1, ["Left out: 1 case for other assets."])
