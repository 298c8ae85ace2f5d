"""`skillgrid schedule`."""

import json
import sqlite3
from contextlib import closing

from tests.support.samples import GPT, JUDGE, probes, write_skill
from tests.support.scripts import dormant, script

NIGHTLY = ("--name", "night", "--cron", "0 3 * * *", "-m", GPT, "--judge", JUDGE, "--budget", 9)


def test_a_folder_is_scheduled_and_its_drift_is_shown_and_accepted(
    api, skillgrid, simulator, tmp_path
):
    write_skill(tmp_path / "repository", probes(4))
    added = skillgrid("schedule", "add", tmp_path / "repository", *NIGHTLY)
    replaced = skillgrid("schedule", "add", "tea-timer", *NIGHTLY, "--timezone", "Asia/Tokyo")
    first = skillgrid("schedule", "fire", "night")
    simulator.script = script(dormant, reported_model="[bold]new")

    second = skillgrid("schedule", "fire", "night")

    assert [each.exit_code for each in (added, replaced, first, second)] == [0, 0, 0, 1]
    assert "1 run passed and set a baseline" in first.stdout
    for output in (second.stdout, skillgrid("schedule", "show", "night").stdout):
        assert "FAILED (simulated)  drift" in output
        assert "to [bold]new" in " ".join(output.split())
    [row] = skillgrid("schedule", "list").stdout.splitlines()[1:]
    assert "Asia/Tokyo" in row
    assert "drift in 1 run" in row
    assert skillgrid("schedule", "accept", "night", "--skill", "tea-timer").exit_code == 0
    assert "paused" in skillgrid("schedule", "pause", "night").stdout
    assert skillgrid("schedule", "remove", "night").exit_code == 0
    assert "no schedule 'night'" in skillgrid("schedule", "show", "night").stderr


def test_a_command_s_own_server_fires_nothing(skillgrid, database_url, tmp_path):
    folder = write_skill(tmp_path, probes(1))
    assert "only while `skillgrid serve`" in skillgrid("schedule", "add", folder, *NIGHTLY).stderr
    with closing(sqlite3.connect(tmp_path / "data/skillgrid.db")) as db, db:
        db.execute("UPDATE schedules SET next_at = '2020-01-01 03:00:00'")

    assert skillgrid("run", folder, "-m", GPT, "--judge", JUDGE).exit_code == 0

    assert (
        json.loads(skillgrid("schedule", "show", "night", "--json").stdout)["last_firing"] is None
    )
