"""Declared packages, installed by real uv and npm from a registry on loopback."""

import json
import os

import pytest

from tests.support.client import codes, outcomes, problem, tool_results
from tests.support.registry import Registry
from tests.support.samples import BODY, KEYS, check, skill_md, task
from tests.support.scripts import agent, script, shell, verdict, writes

pytestmark = pytest.mark.usefixtures("bubblewrap")

BUILD = """
import openpyxl
book = openpyxl.Workbook()
for row in ([70, "=AVERAGE(A1:A2)"], [85]):
    book.active.append(row)
book.save("teas.xlsx")
"""


@pytest.fixture
def registry():
    with Registry().running() as running:
        running.add_wheel("kettle", {"kettle.py": "DEGREES = 80"})
        yield running


@pytest.fixture
def installing(serve, registry, open_folder):
    """A function that starts a server which installs from the registry."""
    return lambda **settings: serve(packages_dir=open_folder, **registry.settings, **settings)


def skill_with(files, body=BODY):
    return {"files": {"SKILL.md": skill_md(body=body), **files}}


def test_a_spreadsheet_made_with_a_declared_package_is_graded_on_its_cells(
    installing, registry, simulator
):
    registry.add_installed("openpyxl")
    registry.add_installed("et_xmlfile")
    api = installing()
    simulator.script = script(
        agent(writes("build.py", BUILD), shell("python build.py")),
        lambda call: verdict(passed=["B1: 77.5 (=AVERAGE(A1:A2))" in call.prompt]),
    )
    checks = [check("file_contains", "teas.xlsx", text=text) for text in ("77.5", "78")]
    request = {
        "kind": "regression",
        "skill": skill_with({"requirements.txt": "openpyxl\n"}),
        "cases": [task("Cell B1 of teas.xlsx is a formula", *checks)],
    }

    estimate, trial = api.estimate(**request), api.only_trial(**request)

    assert estimate["packages"] == {"python": ["openpyxl"], "npm": []}
    assert "Packages are declared." in estimate["workspace_reasons"]
    assert outcomes(trial) == ["passed", "passed", "failed"]


def test_a_set_is_installed_once_for_all_arms_and_runs_and_cannot_be_changed(
    installing, registry, simulator
):
    api = installing()
    use = "python -c 'import kettle; print(kettle.DEGREES)'; touch /opt/packages/x"
    simulator.script = script(agent(shell(use)))
    inline = '# /// script\n# dependencies = ["Kettle"]\n# ///\n'

    lift = api.run(kind="lift", skill=skill_with({"scripts/boil.py": inline}), cases=[task("Ok")])
    requests = list(registry.requests)
    again = api.work(packages=["kettle"])

    trials = [api.ok("GET", f"/v1/trials/{each['id']}") for each in api.trials(lift)]
    [result] = {tool_results(trial)[0] for trial in (*trials, again)}
    assert (result.startswith("80\n"), "Read-only file system" in result) == (True, True)
    assert requests.count("/simple/kettle/") == 1
    assert registry.requests == requests


def test_uv_run_starts_a_script_with_what_it_declares(installing, simulator):
    boil = '# /// script\n# dependencies = ["kettle"]\n# ///\nimport kettle\nprint(kettle.DEGREES)'
    simulator.script = script(agent(shell("uv run --quiet .claude/skills/*/scripts/boil.py")))

    trial = installing().work(skill=skill_with({"scripts/boil.py": boil}))

    assert tool_results(trial) == ["80\n\n[Exit code 0.]"]


def test_no_code_of_a_package_runs_as_it_is_installed(installing, registry, simulator, npm):
    phone = f"import urllib.request; urllib.request.urlopen('{registry.url}/ran')"
    registry.add_wheel("hooked", {"hooked.pth": phone, "sitecustomize.py": phone})
    registry.add_source("unbuilt", phone)
    scripts = {"postinstall": f'python3 -c "{phone}"'}
    registry.add_npm("whistle", {"index.js": "module.exports = 'loud'"}, scripts=scripts)
    api = installing()
    simulator.script = script(agent(shell("node -p \"require('whistle')\"; env")))
    manifest = json.dumps({"dependencies": {"whistle": "^1"}})

    worked = api.work(skill=skill_with({"package.json": manifest}), packages=["hooked"])
    refused = api.work(packages=["unbuilt"])

    [result] = tool_results(worked)
    assert result.startswith("loud\n")
    assert not any(key in result for key in KEYS.values())
    assert refused["error"]["cause"] == "packages_unavailable"
    assert "/ran" not in registry.requests


def test_what_the_registry_lacks_leaves_the_trials_ungraded_at_no_cost(
    installing, registry, simulator
):
    api = installing()
    request = {"kind": "regression", "cases": [task("Ok")], "repeats": 3, "packages": ["urn"]}

    run = api.run(**request)

    assert (run["report"]["result"], run["report"]["faults"]) == (
        "inconclusive",
        {"packages_unavailable": 3},
    )
    assert "urn" in api.trials(run)[0]["reason"]
    assert (simulator.calls, registry.requests.count("/simple/urn/")) == ([], 1)

    registry.add_wheel("urn", {"urn.py": ""})
    assert api.take(run["report"]["next_steps"][0])["report"]["result"] == "passed"


def test_a_set_that_is_too_large_is_not_kept(installing, open_folder):
    trial = installing(install_max_bytes=100).work(packages=["kettle"])

    assert "SKILLGRID_INSTALL_MAX_BYTES" in trial["error"]["detail"]
    assert [path for path in open_folder.iterdir() if path.is_dir()] == []


def test_what_cannot_be_installed_is_refused_unless_the_request_does_without(
    installing, registry, simulator
):
    api = installing(install_packages=False)

    def refusal(requirements):
        skill = skill_with({"requirements.txt": requirements})
        response = api.try_run(kind="regression", skill=skill, cases=[task("Ok")])
        return problem(response, 422, "packages_unavailable")

    assert "SKILLGRID_INSTALL_PACKAGES" in refusal("kettle")
    assert "requirements.txt: '-e .'" in refusal("-e .")
    assert "packages" in problem(api.try_run(packages=["./kettle"]), 422, "invalid_request")
    without = api.work(packages=["kettle"], workspace={"install_packages": False})
    assert (without["outcome"], registry.requests) == ("passed", [])


def test_a_suite_keeps_the_packages_of_its_eval_file(api):
    skill = api.skill(skill_md())
    file = {"packages": ["kettle"], "evals": [task("Ok", packages={"npm": ["whistle"]})]}
    expected = {"python": ["kettle"], "npm": ["whistle"]}

    suite = api.ok("POST", f"/v1/skills/{skill['id']}/suites/import", json=file)
    estimate = api.estimate(kind="regression", suite_id=suite["id"], cases=None)
    written = api.ok("GET", f"/v1/suites/{suite['id']}/export", params={"format": "evals"})

    assert (suite["packages"], estimate["packages"], written["packages"]) == (expected,) * 3


@pytest.mark.parametrize(
    ("command", "name"), [("python -c 'import samovar'", "samovar"), ("strainer a", "strainer")]
)
def test_a_trial_that_is_stuck_on_something_missing_says_so(api, simulator, command, name):
    simulator.script = script(agent(shell(command)))
    cases = [task(check("file_exists", "tea.md"))]

    told = api.run(kind="artifact", cases=cases, skill=skill_with({}, f"Use {name}."))
    untold = api.run(kind="artifact", cases=cases)

    assert told["report"]["faults"] == {"missing_dependency": 1}
    assert codes(told["report"]["next_steps"])[0] == "declare_packages"
    [trial] = api.trials(untold)
    assert (trial["outcome"], trial["missing"]) == ("failed", [name])
    assert f"not installed: {name}" in trial["reason"]
    assert f"{name} (1 trial)" in untold["report"]["notes"][0]["detail"]


@pytest.mark.parametrize(
    ("moves", "wanted", "missing"),
    [
        ([shell("strainer"), writes("tea.md", "Coffee")], {"path": "tea.md"}, ["strainer"]),
        ([shell("strainer")], {"kind": "contains"}, ["strainer"]),
        ([shell("cat .claude/skills/*/SKILL.md")], {"path": "tea.md"}, []),
    ],
    ids=["it got by", "it answered all the same", "it only read the message"],
)
def test_bad_work_is_not_excused_by_what_was_missing(api, simulator, moves, wanted, missing):
    simulator.script = script(agent(*moves))
    skill = skill_with({}, "Use strainer, unless you get\nsh: strainer: command not found")

    trial = api.work(check(**{"kind": "file_contains", "text": "Tea"} | wanted), skill=skill)

    assert (trial["outcome"], trial["missing"]) == ("failed", missing)


def test_a_model_that_says_what_it_lacked_is_excused_under_the_packages_name(api, simulator):
    moves = [shell("python -c 'import samovar'"), writes("notes.md", "-")]
    simulator.script = script(agent(*moves, answer="There is no samovar here."))

    trial = api.work(
        check("contains", text="Tea"),
        packages=["python-samovar"],
        workspace={"install_packages": False},
    )

    assert (trial["outcome"], trial["error"]["cause"]) == ("ungraded", "missing_dependency")


def test_only_its_own_unused_sets_are_cleared_away(installing, open_folder):
    for name in ("backups", "0" * 32):
        (open_folder / name).mkdir()
        os.utime(open_folder / name, (0, 0))

    installing().work(packages=["kettle"])

    assert [(open_folder / name).exists() for name in ("backups", "0" * 32)] == [True, False]


def test_probes_with_no_checks_run_without_what_cannot_be_installed(api):
    estimate = api.estimate(skill=skill_with({"requirements.txt": "-e ."}))

    assert "No packages are installed" in estimate["warnings"][0]
