"""The free checkup. To add a subject, write its function and give it a line here."""

import asyncio
from collections.abc import Mapping

import structlog

from skillgrid.doctor import certificates, keys, machine, prices, programs, proxy
from skillgrid.doctor.context import CheckupContext, Subject
from skillgrid.doctor.findings import Topic, describe, without_secrets
from skillgrid.doctor.schemas import Checkup, CheckupFinding

log = structlog.get_logger(__name__)

# Under the time that the client waits for a reply.
_PATIENCE_SECONDS = 45

SUBJECTS: Mapping[str, Subject] = {
    "data_folder": machine.data_folder,
    "database": machine.database,
    "sandbox": machine.sandbox,
    "program": programs.programs,
    "proxy": proxy.proxy,
    "certificates": certificates.certificates,
    "key": keys.keys,
    "prices": prices.prices,
}


async def check_up(
    context: CheckupContext, *, for_operator: bool, subjects: Mapping[str, Subject] = SUBJECTS
) -> Checkup:
    examined = await asyncio.gather(
        *(_examine(name, subject, context) for name, subject in subjects.items())
    )
    findings = without_secrets(finding for found in examined for finding in found)
    if not for_operator:
        findings = [finding.model_copy(update={"detail": None}) for finding in findings]
    return Checkup.of(findings)


async def _examine(name: str, subject: Subject, context: CheckupContext) -> list[CheckupFinding]:
    """Return a subject's findings. One that breaks must not hide the others."""
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            return [finding async for finding in subject(context)]
    except Exception as error:
        log.exception("doctor.subject_failed", subject=name)
        mend = "Mend any other failure first. The server's log has the whole error."
        return [Topic(name).failed("It could not be examined.", mend, describe(error))]
