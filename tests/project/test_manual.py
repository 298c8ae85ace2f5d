"""The manual's commands work as they are written, on simulated models."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from skillgrid.simulator.default_script import default_script
from tests.support.processes import ROOT

PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]}
# Each of these is followed in one terminal, and prints what its `text` blocks show.
GUIDES = ["README.md", "tutorial.md", *(page.name for page in ROOT.glob("docs/guides/*.md"))]
# What each other page's commands must print, between them.
SHOWN = {
    "api.md": '"status":"completed"',
    "artifacts.md": "results/run_",
    "ci.md": "| graduate |",
    "clients.md": "claude-code",
    "collisions.md": "Routed rightly",
    "deployment.md": "docker compose up",
    "doctor.md": "It followed the reply schema",
    "improving.md": "No measurable gain",
    "judges.md": "Kappa",
    "lift.md": "Lift",
    "models.md": "local/qwen3",
    "performance.md": "-m benchmarks.speed",
    "probes.md": "0 errors",
    "programs.md": "Discovery fidelity",
    "python.md": "unchanged",
    "regressions.md": "passed",
    "schedules.md": "It has not fired yet",
    "security.md": "sg_",
    "simulator.md": "0.01517",
}
# A reader copies a job's id from what was printed. `make` says what it would do, as CI has done it.
SHELL = r"""
set -eo pipefail
skillgrid() {
  local status=0 said
  said=$("$PROGRAM" "$@") || status=$?
  printf '%s\n' "$said"
  [[ $said =~ job_[0-9a-f]+ ]] && JOB=$BASH_REMATCH
  (( status < 2 )) || [[ $status == 3 && $said == *nconclusive* ]]
}
make() { command make --dry-run -C "$ROOT" "$@"; }
docker() { echo docker "$@"; }
"""


def blocks(page, languages="sh|python"):
    return re.findall(
        rf"^```({languages})\n(.*?)^```", PAGES[page].read_text(), re.MULTILINE | re.DOTALL
    )


@pytest.fixture
def run(serve, simulator, skillgrid_program, tmp_path, curl, pinned_programs):
    """Runs a block in a folder with the examples, and with `my-skill`, which has no eval file."""
    simulator.script, folder = default_script, tmp_path / "project"
    shutil.copytree(ROOT / "examples", folder / "examples", ignore=lambda *_: ["typescript"])
    shutil.copytree(folder / "examples/pdf-text", folder / "my-skill", ignore=lambda *_: ["evals"])
    # With more rules than the simulator follows, so that there is something to improve.
    text = (skill := folder / "my-skill/SKILL.md").read_text().replace("pdf-text", "my-skill")
    skill.write_text(text + "".join(f"{n}. Keep column {n} apart.\n" for n in range(8, 12)))
    programs = {"claude-code": str(pinned_programs["claude-code"])}
    url = str(serve(graduation_min_runs=1, programs=programs).base_url).rstrip("/")
    variables = {"SKILLGRID_SERVER": url, "PROGRAM": str(skillgrid_program), "ROOT": str(ROOT)}
    for role in ("AUTHOR", "COMMITTER"):
        variables |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@localhost"}

    def run(language, code):
        code = code.replace("http://127.0.0.1:8000", url).replace(".venv/bin/", "")
        code = code.replace("http://127.0.0.1:8080", simulator.url)
        command = ["bash", "-c", SHELL + code] if language == "sh" else [sys.executable, "-c", code]
        ran = subprocess.run(
            command, cwd=folder, env=os.environ | variables, capture_output=True, text=True
        )
        said = ran.stdout + ran.stderr
        assert (ran.returncode, "Traceback" in said) == (0, False), code + said
        return said

    run.folder, run.variables = folder, variables
    return run


def prepare_for_ci(run):
    """A repository whose default branch has had a run, in which an advisory case passed."""
    case = {"key": "named", "prompt": "Hello", "checks": [{"type": "valid-refs"}], "advisory": True}
    shutil.rmtree(run.folder / "examples")
    (run.folder / "my-skill/evals").mkdir()
    (run.folder / "my-skill/evals/evals.json").write_text(json.dumps([case], indent=2))
    (run.folder / ".gitignore").write_text(".skillgrid\n")
    said = run(
        "sh",
        blocks("ci.md")[0][1].splitlines()[0]
        + """
        git init -qb main && git add -A
        git commit -qm Start
        git update-ref refs/remotes/origin/main HEAD
        skillgrid ci""",
    )
    [run_id] = set(re.findall(r"run_([0-9a-f]+)", said))
    run.variables |= {"TRIAL": f"trial_{run_id}_1", "CASE": "named"}


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page) and page not in (*GUIDES, "webhooks.md")]
)
def test_the_commands_work(page, run):
    if page == "ci.md":
        prepare_for_ci(run)

    said = "".join(run(language, code) for language, code in blocks(page))

    assert SHOWN[page] in said


@pytest.mark.parametrize("page", [page for page in GUIDES if blocks(page)])
def test_a_guide_shows_what_its_commands_print(page, run):
    said = " ".join(run("sh", "".join(code for _, code in blocks(page))).split())

    shown = "\n".join(text for _, text in blocks(page, "text"))
    parts = [" ".join(part.split()) for part in re.split("[\n…]", shown) if part.strip()]
    assert parts
    assert [part for part in parts if part not in said] == [], said


def test_the_function_that_verifies_a_webhook_works(api, receiver):
    exec(blocks("webhooks.md")[0][1], defined := {})
    webhook = api.ok("POST", "/v1/webhooks", json={"url": receiver.url})
    api.ok("POST", f"/v1/webhooks/{webhook['id']}/ping")

    sent = receiver.wait_for(1)

    assert defined["read_message"](webhook["secret"], sent.body, sent.headers)["type"] == "ping"


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_somewhere(page):
    def leads_somewhere(link):
        path, _, anchor = link.partition("#")
        target = PAGES[page].parent / path if path else PAGES[page]
        if not (target.exists() and anchor):
            return target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
        return anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}

    links = re.findall(r"\]\((?!http)([^)\s]+)\)", PAGES[page].read_text())

    assert [link for link in links if not leads_somewhere(link)] == []
    assert (
        page == "README.md"
        or f"({PAGES[page].relative_to(ROOT)})" in PAGES["README.md"].read_text()
    )
