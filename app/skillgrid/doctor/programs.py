"""The real agent programs."""

import asyncio
import shutil
from collections.abc import AsyncIterator

from skillgrid.attempts.programs import PROGRAMS
from skillgrid.attempts.programs.base import Program
from skillgrid.attempts.programs.first_request import first_request
from skillgrid.doctor.context import CheckupContext
from skillgrid.doctor.findings import Topic
from skillgrid.doctor.machine import why_no_sandbox
from skillgrid.doctor.schemas import CheckupFinding, FindingStatus
from skillgrid.kit.text import count
from skillgrid.llm.faults import CallFailed
from skillgrid.services import Services

# Under the checkup's own, so that one program that hangs does not hide the others.
_PATIENCE_SECONDS = 40
_SKILL_NAME = "checkup"
_SKILL = f"---\nname: {_SKILL_NAME}\ndescription: Shows that skills are listed.\n---\nSay so.\n"


async def programs(context: CheckupContext) -> AsyncIterator[CheckupFinding]:
    services = context.services
    findings = await asyncio.gather(*(_examine(each, services) for each in PROGRAMS.values()))
    for finding in findings:
        yield finding
    any_installed = any(finding.status is not FindingStatus.SKIPPED for finding in findings)
    if any_installed and not await why_no_sandbox(services):
        limit = (
            "SKILLGRID_PROGRAM_CONCURRENCY"
            if services.settings.program_concurrency
            else "the machine's memory and cores"
        )
        at_once = count(services.programs.at_once, "program")
        yield Topic("program_capacity").ok(f"{at_once} can run at once, going by {limit}.")


async def _examine(program: Program, services: Services) -> CheckupFinding:
    """No finding is a failure, as only the runs that ask for the program need it."""
    topic = Topic("program", program.name)
    install = f"Install it with `{program.install_command}`, or name it in SKILLGRID_PROGRAMS."
    try:
        installed = await services.programs.find(program)
    except CallFailed as failure:
        if program.name in services.settings.programs or shutil.which(program.executable):
            return topic.warning("It cannot be started.", install, failure.fault.detail)
        return topic.skipped("It is not installed. Only --program needs it.", install)
    where = str(installed.executable)
    if await why_no_sandbox(services):
        return topic.warning(
            "It runs only in a sandbox, and there is none.", "Mend the sandbox.", where
        )

    files = {f"{program.skill_location.folder}/{_SKILL_NAME}/SKILL.md": _SKILL.encode()}
    tested = f"{program.install_command}@{program.tested_version}"
    mend = f"Install the version that is tested, with `{tested}`."
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            request = await first_request(services.programs, program, program.usual_model, files)
    except CallFailed as failure:
        detail = f"{where}: {failure.fault.detail}"
        return topic.warning("It made no request in the sandbox.", mend, detail)
    except TimeoutError:
        found = f"It made no request in {_PATIENCE_SECONDS} s."
        return topic.warning(found, f"Try again when the machine is less busy. {mend}", where)

    version = f"Version {request.version}" if request.version else "It"
    works = f"{version} started in the sandbox, and made a request"
    if _SKILL_NAME not in request.catalog.names:
        return topic.warning(f"{works} in which no skill was found.", mend, where)
    if untested := program.version_warning(request.version):
        return topic.warning(f"{works}. {untested}", mend, where)
    return topic.ok(f"{works}.", where)
