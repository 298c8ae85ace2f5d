"""The checkup of a server that cannot start, or that will not answer its own machine's user."""

import asyncio
from pathlib import Path
from tempfile import TemporaryDirectory

from skillgrid.connections.catalog import UnsealedConnection
from skillgrid.doctor.checkup import SUBJECTS, check_up
from skillgrid.doctor.context import CheckupContext
from skillgrid.doctor.findings import Topic, describe, without_secrets
from skillgrid.doctor.machine import examine_folder
from skillgrid.doctor.schemas import Checkup, CheckupFinding, FindingStatus
from skillgrid.kit.problems import Problem
from skillgrid.kit.terms import DEFAULT_PROJECT
from skillgrid.server.startup import open_services
from skillgrid.settings import Settings, load_settings

_SETTING_MEND = "Correct the variable, or unset it."
# The name of the finding and its mend, by the code of the problem.
_KNOWN_PROBLEMS = {
    "invalid_setting": ("settings", _SETTING_MEND),
    "base_url_required": ("settings", "Correct SKILLGRID_CONNECTIONS."),
    "database_too_new": (
        "database",
        "Upgrade Skillgrid, or use another SKILLGRID_DATA_DIR or SKILLGRID_DATABASE_URL.",
    ),
    "data_dir_in_use": ("data_folder", "Wait for the other process, or end it."),
    "token_required": ("token", "Set SKILLGRID_TOKEN."),
    "invalid_token": ("token", "Set SKILLGRID_TOKEN to one from `skillgrid token create`."),
}
_POSTGRES_MEND = (
    "Make sure that Postgres is running and can be reached from here, and check the host, user,"
    " password and database in SKILLGRID_DATABASE_URL."
)
_SQLITE_MEND = (
    "Let the server's user write to skillgrid.db. If the file is damaged, restore it from a backup,"
    " or move it away to start afresh."
)


def check_up_without_server(error: Exception) -> Checkup:
    """Say what is behind the error, and examine all that needs no database."""
    try:
        settings = load_settings()
        for connection in settings.connections:
            UnsealedConnection.of(connection, "server")
    except Problem as problem:
        settings = Settings.model_construct()
        unseen = "The database was not opened, and the rest was examined with the default settings."
        causes = [_explain(problem, settings), Topic("database").skipped(unseen)]
    else:
        causes = [folder := examine_folder(settings.data_dir)]
        if folder.status is not FindingStatus.FAILED:
            causes.append(_explain(error, settings))
    stored = Topic("key").skipped("Stored connections could not be read.")
    others = asyncio.run(_examine_the_rest(settings))
    return Checkup.of([*without_secrets(causes), *others, stored])


def _explain(error: Exception, settings: Settings) -> CheckupFinding:
    if isinstance(error, Problem):
        if error.code == "database_unavailable":
            mend = _POSTGRES_MEND if settings.database_url else _SQLITE_MEND
            return Topic("database").failed(error.detail, mend)
        name, mend = _KNOWN_PROBLEMS.get(error.code, ("server", "Look at the server's log."))
        return Topic(name).failed(error.detail, mend)
    if isinstance(error, ValueError) and settings.database_url:
        # The driver's message would quote the piece of the password that it took for a port.
        mend = "Percent-encode any special character in its password."
        return Topic("settings").failed("SKILLGRID_DATABASE_URL cannot be parsed.", mend)
    mend = "Mend any other failure first. `skillgrid serve` prints the whole error."
    return Topic("server").failed("It cannot start.", mend, describe(error))


async def _examine_the_rest(settings: Settings) -> list[CheckupFinding]:
    """Examine the other subjects with the services of an empty, temporary data folder."""
    subjects = {
        name: subject
        for name, subject in SUBJECTS.items()
        if name not in ("data_folder", "database")
    }
    with TemporaryDirectory() as folder:
        apart = settings.model_copy(
            update={"data_dir": Path(folder), "database_url": None, "secret_keys": []}
        )
        async with open_services(apart, asyncio.Event()) as services:
            context = CheckupContext(services, DEFAULT_PROJECT)
            return (await check_up(context, for_operator=True, subjects=subjects)).findings
