"""SQLite keeps no statistics here, so its choice of an index turns on the schema alone."""

import re
import sqlite3
from contextlib import closing

import sqlalchemy


def test_a_run_reads_none_of_the_projects_other_runs_from_start_to_end(serve, tmp_path):
    api = serve(database_url=None)
    api.run()  # What the server does once, at its start, is over by then.
    database_file = str(tmp_path / "data" / "skillgrid.db")
    queries = []

    def note(connection, _cursor, statement, parameters, *_):
        if connection.engine.url.database == database_file and statement.startswith("SELECT"):
            queries.append((statement, parameters))

    sqlalchemy.event.listen(sqlalchemy.Engine, "before_cursor_execute", note)
    try:
        api.run()
    finally:
        sqlalchemy.event.remove(sqlalchemy.Engine, "before_cursor_execute", note)

    with closing(sqlite3.connect(database_file)) as db:
        plans = [db.execute(f"EXPLAIN QUERY PLAN {query}", values) for query, values in queries]
        steps = {step for plan in plans for *_, step in plan}
    assert any("runs_status_project_id_idx" in step for step in steps)
    every_row = re.compile(
        r"SCAN (runs|run_cases|trials|calls|events)\b| runs .*\(project_id=\?\)|\(reused_from=\?\)"
    )
    assert [step for step in steps if every_row.search(step)] == []
