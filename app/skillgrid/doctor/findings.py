"""Making findings, and keeping secrets out of them."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from skillgrid.doctor.schemas import CheckupFinding, FindingStatus
from skillgrid.kit.redaction import Redactor, environment_secrets
from skillgrid.kit.text import storable

_LOGIN_IN_URL = re.compile(r"(?<=://)\S*@")


@dataclass(frozen=True)
class Topic:
    """What a finding is of."""

    name: str
    about: str | None = None

    def ok(self, found: str, detail: str | None = None) -> CheckupFinding:
        return self._finding(FindingStatus.OK, found, None, detail)

    def warning(self, found: str, mend: str, detail: str | None = None) -> CheckupFinding:
        return self._finding(FindingStatus.WARNING, found, mend, detail)

    def failed(self, found: str, mend: str, detail: str | None = None) -> CheckupFinding:
        return self._finding(FindingStatus.FAILED, found, mend, detail)

    def skipped(self, found: str, mend: str | None = None) -> CheckupFinding:
        return self._finding(FindingStatus.SKIPPED, found, mend, None)

    def _finding(
        self, status: FindingStatus, found: str, mend: str | None, detail: str | None
    ) -> CheckupFinding:
        return CheckupFinding(
            name=self.name, about=self.about, status=status, found=found, mend=mend, detail=detail
        )


def describe(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def without_secrets(findings: Iterable[CheckupFinding]) -> list[CheckupFinding]:
    """Return the findings with no secret of this process's in them, and no URL's login."""
    redact = Redactor(environment_secrets())
    return [
        _with_texts(finding, lambda text: storable(_LOGIN_IN_URL.sub("[redacted]@", redact(text))))
        for finding in findings
    ]


def _with_texts(finding: CheckupFinding, change: Callable[[str], str]) -> CheckupFinding:
    texts = {"found": finding.found, "detail": finding.detail}
    return finding.model_copy(update={name: change(text) for name, text in texts.items() if text})
