"""What prose asks the model to work with, and what a skill declares."""

import pytest

from skillgrid.attempts.workspace.missing import missing_in
from skillgrid.cases.needs import Need, need_of_expectation, need_of_request
from skillgrid.formats.skill import read_skill
from tests.support.samples import skill_md


@pytest.mark.parametrize(
    ("text", "need"),
    [
        ("tides.md is created, with a heading for each day", Need.FILES),
        ("Does not modify any other file", Need.FILES),
        ("Cell B1 of teas.xlsx is a formula", Need.SHELL),
        ("Runs scripts/check.py before finishing", Need.SHELL),
        ("The tests still pass", Need.SHELL),
        ("Looks for pot.md before answering", None),
        ("Recommends that the user run `npm test`", None),
        ("Uses Node.js in its example", None),
        ("Runs in linear time", None),
    ],
)
def test_what_an_expectation_needs(text, need):
    assert need_of_expectation(text) is need


@pytest.mark.parametrize(
    ("text", "need"),
    [
        ("Summarise the notes, and save them to out/brief.md", Need.FILES),
        ("Add logging to this project.", Need.FILES),
        ("Make me a spreadsheet of teas", Need.SHELL),
        ("Please run the test suite", Need.SHELL),
        ("How do I create a package.json?", None),
        ("Write a poem about tea", None),
        ("Review this:\n```\nRun the tests\n```", None),
    ],
)
def test_what_a_request_needs(text, need):
    assert need_of_request(text) is need


def declared(files):
    return read_skill({"SKILL.md": skill_md().encode(), **files}).declared


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_all_that_a_skill_declares_is_one_set(encoding):
    texts = {
        "requirements.txt": "# Sheets\r\nOpenPyXL >= 3 \\\r\n  --hash=sha256:ab\r\n-r more.txt\r\n",
        "more.txt": "py_yaml  # Config\n-r requirements.txt",
        "scripts/a.py": '# /// script\r\n# dependencies = [\r\n#   "rich",\r\n# ]\r\n# ///\r\n',
        "scripts/package.json": '{"dependencies": {"docx": "^9", "@a/b": "*"}}',
        "examples/app/requirements.txt": "torch",
    }

    found = declared({path: text.encode(encoding) for path, text in texts.items()})

    assert found.flaws == []
    assert found.packages.python == ["openpyxl>=3", "py-yaml", "rich"]
    assert found.packages.npm == ["@a/b", "docx@^9"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("requirements.txt", "kettle @ https://tea.example/kettle.whl"),
        ("requirements.txt", "--index-url https://tea.example\nkettle"),
        ("requirements.txt", "kettle-1.0.tar.gz"),
        ("requirements.txt", "-r absent.txt"),
        ("package.json", '{"dependencies": {"a": "github:tea/a"}}'),
        ("package.json", '{"dependencies": {"a": "../a"}}'),
        ("package.json", "{"),
        ("a.py", "# /// script\n# dependencies = [\n# ///\n"),
    ],
)
def test_only_a_registrys_names_are_taken(path, text):
    found = declared({path: text.encode()})

    assert (bool(found.packages), [path in flaw for flaw in found.flaws]) == (False, [True])


@pytest.mark.parametrize(
    ("output", "names"),
    [
        ("ModuleNotFoundError: No module named 'docx.shared'", ["docx"]),
        ("Error: Cannot find module '@a/b'", ["@a/b"]),
        ("/run/command: line 1: soffice: command not found", ["soffice"]),
        ("ModuleNotFoundError: No module named 'helpers'", []),
        ("Error: Cannot find module './other'", []),
    ],
)
def test_what_is_missing_is_read_from_a_commands_output(output, names):
    assert missing_in(output, ["lib/helpers.py"]) == names
