import subprocess
import sys
from importlib.metadata import version

import pytest

from skillgrid.server import process
from skillgrid.server.folder import FolderInUse
from skillgrid.settings import Settings
from tests.support.client import eventually
from tests.support.postgres import execute, free_port
from tests.support.processes import COMMAND


def test_processes_that_start_together_migrate_once_and_share_the_work(
    spawn, simulator, postgres_url
):
    urls = [postgres_url.replace("postgresql:", "postgres:"), f"{postgres_url}?sslmode=disable"]
    first, second = [spawn("serve", "--port", "0", database_url=url) for url in urls]

    with first.client() as one, second.client() as other:
        assert one.get("/healthz").json()["status"] == "ok"
        eventually(lambda: other.get("/readyz").is_success)
        assert list(other.follow(one.start()))[-1]["result"] == "passed"


def test_a_second_server_on_one_sqlite_folder_says_why_not(spawn, api):
    second = spawn("serve", "--port", "0")

    assert second.popen.wait(60) == 2
    assert f"serving at {str(api.base_url).rstrip('/')}" in second.output


def test_a_brief_commands_server_is_not_offered_to_other_commands(monkeypatch, tmp_path):
    settings = Settings(data_dir=tmp_path)
    monkeypatch.setattr(process, "_BRIEF_COMMAND_SECONDS", 600)
    with process.background_server(settings, worker=False):
        assert FolderInUse(tmp_path).url is None

    monkeypatch.setattr(process, "_BRIEF_COMMAND_SECONDS", 0)
    with process.background_server(settings, worker=False) as url:
        eventually(lambda: FolderInUse(tmp_path).url == url)


def test_another_programs_table_is_not_taken_for_ours(skillgrid, postgres_url, monkeypatch):
    monkeypatch.setenv("SKILLGRID_DATABASE_URL", postgres_url)
    execute(postgres_url, "CREATE TABLE skills (id text PRIMARY KEY)")

    ran = skillgrid("runs")

    assert (ran.exit_code, '"skills" already exists' in ran.stderr) == (2, True), ran.output


@pytest.mark.parametrize(
    ("variable", "value", "named"),
    [
        ("DATABASE_URL", "mysql://me:canary@127.0.0.1/db", "SKILLGRID_DATABASE_URL must look like"),
        ("DATABASE_URL", "postgres://me:canary@127.0.0.1:{port}/db", "cannot be opened"),
        ("MAX_TARGETS", "canary", "SKILLGRID_MAX_TARGETS"),
        ("WARM_SECONDS", "inf", "SKILLGRID_WARM_SECONDS"),
        ("CONNECTIONS", "{{canary", "SKILLGRID_CONNECTIONS"),
        ("SECRET_KEYS", "canary", "SKILLGRID_SECRET_KEYS"),
    ],
)
def test_a_bad_setting_is_named_and_not_shown(
    skillgrid, skill_dir, monkeypatch, variable, value, named
):
    monkeypatch.setenv(f"SKILLGRID_{variable}", value.format(port=free_port()))

    ran = skillgrid("run", skill_dir, "--model", "openai/gpt-5.5")

    assert (ran.exit_code, named in ran.stderr, "canary" in ran.output) == (2, True, False), (
        ran.output
    )


def test_sslmode_is_obeyed(skillgrid, postgres_url, monkeypatch):
    monkeypatch.setenv("SKILLGRID_DATABASE_URL", f"{postgres_url}?sslmode=require")

    assert "SSL" in skillgrid("connection", "list").stderr


def test_commands_load_no_server_code_until_they_need_it():
    modules = "skillgrid.cli.main, skillgrid.cli.running, skillgrid.cli.commands.lint"
    code = f"import sys, {modules}; print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert not {"litellm", "fastapi", "sqlalchemy", "scipy"} & set(loaded)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["serve", "--host", "0.0.0.0", "--port", "0"], "skillgrid token create"),
        (["serve", "--no-worker", "--port", "0"], "only on Postgres"),
        (["worker"], "only on Postgres"),
    ],
)
def test_a_process_that_would_be_unsafe_or_idle_does_not_start(spawn, arguments, named):
    process = spawn(*arguments)

    assert (process.popen.wait(60), named in process.output) == (2, True), process.output


def test_the_command_line_signs_in_with_a_token(skillgrid, skill_dir, monkeypatch):
    monkeypatch.setenv("SKILLGRID_SERVER_KEY_PROJECTS", "default")
    token = skillgrid("token", "create", "--scope", "run").stdout

    assert "SKILLGRID_TOKEN" in skillgrid("run", skill_dir, "--model", "openai/gpt-5.5").stderr
    monkeypatch.setenv("SKILLGRID_TOKEN", token)
    assert skillgrid("run", skill_dir, "--model", "openai/gpt-5.5").exit_code == 0
    assert "$0.0" in skillgrid("project", "list").stdout


def test_the_program_starts_in_an_interpreter_of_its_own():
    # The other tests' commands are forks of a process that has imported everything.
    printed = subprocess.check_output([*COMMAND, "--version"], text=True)

    assert printed == f"skillgrid {version('skillgrid')}\n"
