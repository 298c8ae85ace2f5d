"""Faults: what goes wrong on the way to a result, and is never a result itself."""

from enum import StrEnum
from typing import Any, Self

from pydantic import model_validator

from skillgrid.kit.schema import Output
from skillgrid.kit.terms import Role


class FaultCode(StrEnum):
    # Older clients refuse a code that they do not know. If their requests can meet a new fault, it
    # is a FaultCause.
    KEY_REFUSED = "key_refused"
    OUT_OF_CREDIT = "out_of_credit"
    UNKNOWN_MODEL = "unknown_model"
    NOT_CONNECTED = "not_connected"
    ADDRESS_REFUSED = "address_refused"
    RATE_LIMITED = "rate_limited"
    PROVIDER_ERROR = "provider_error"
    TIMEOUT = "timeout"
    CONTEXT_EXCEEDED = "context_exceeded"
    CONTENT_FILTERED = "content_filtered"
    REQUEST_REFUSED = "request_refused"
    CUT_OFF = "cut_off"
    UNREADABLE = "unreadable"
    CHECK_TIMEOUT = "check_timeout"
    CHECK_UNRUNNABLE = "check_unrunnable"
    TIME_LIMIT = "time_limit"
    SHELL_OFF = "shell_off"
    PROGRAM_UNAVAILABLE = "program_unavailable"
    PROGRAM_FAILED = "program_failed"
    PERMISSION_DENIED = "permission_denied"
    BUDGET_EXHAUSTED = "budget_exhausted"
    CALL_LIMIT = "call_limit"
    CANCELLED = "cancelled"
    INTERNAL_ERROR = "internal_error"

    @property
    def lasting(self) -> bool:
        """Whether every later call to the same model would end the same way."""
        return self in (
            FaultCode.KEY_REFUSED,
            FaultCode.OUT_OF_CREDIT,
            FaultCode.UNKNOWN_MODEL,
            FaultCode.NOT_CONNECTED,
            FaultCode.ADDRESS_REFUSED,
        )


class FaultCause(StrEnum):
    """A narrower case of one code."""

    TURN_LIMIT = "turn_limit"
    WORKSPACE_OFF = "workspace_off"
    PACKAGES_UNAVAILABLE = "packages_unavailable"
    MISSING_DEPENDENCY = "missing_dependency"
    FILE_NOT_SHOWN = "file_not_shown"
    TOOL_CALL_AS_TEXT = "tool_call_as_text"
    DISK_FULL = "disk_full"


_CODE_OF_CAUSE: dict[str, FaultCode] = {
    FaultCause.TURN_LIMIT: FaultCode.CHECK_UNRUNNABLE,
    FaultCause.WORKSPACE_OFF: FaultCode.CHECK_UNRUNNABLE,
    FaultCause.PACKAGES_UNAVAILABLE: FaultCode.CHECK_UNRUNNABLE,
    FaultCause.MISSING_DEPENDENCY: FaultCode.CHECK_UNRUNNABLE,
    FaultCause.FILE_NOT_SHOWN: FaultCode.CHECK_UNRUNNABLE,
    FaultCause.TOOL_CALL_AS_TEXT: FaultCode.UNREADABLE,
    FaultCause.DISK_FULL: FaultCode.INTERNAL_ERROR,
}

_IN_PROSE: dict[str, str] = {
    FaultCode.KEY_REFUSED: "the key was refused",
    FaultCode.OUT_OF_CREDIT: "the account is out of credit",
    FaultCode.UNKNOWN_MODEL: "the provider does not know the model",
    FaultCode.NOT_CONNECTED: "the model is not connected",
    FaultCode.ADDRESS_REFUSED: "the connection's address is not allowed",
    FaultCode.RATE_LIMITED: "a rate limit did not lift",
    FaultCode.PROVIDER_ERROR: "the provider had an error",
    FaultCode.TIMEOUT: "no reply came in time",
    FaultCode.CONTEXT_EXCEEDED: "the conversation was too long for the model",
    FaultCode.CONTENT_FILTERED: "the provider's filter stopped the reply",
    FaultCode.REQUEST_REFUSED: "the provider refused the request",
    FaultCode.CUT_OFF: "the reply was cut off",
    FaultCode.UNREADABLE: "the reply could not be read",
    FaultCode.CHECK_TIMEOUT: "a check reached a limit",
    FaultCode.CHECK_UNRUNNABLE: "a check could not be run",
    FaultCode.TIME_LIMIT: "the trial ran out of time",
    FaultCause.TURN_LIMIT: "the trial ran out of turns",
    FaultCode.SHELL_OFF: "there was no shell",
    FaultCause.WORKSPACE_OFF: "there was no workspace",
    FaultCause.PACKAGES_UNAVAILABLE: "the packages could not be installed",
    FaultCause.MISSING_DEPENDENCY: "a program or a package was missing",
    FaultCode.PROGRAM_UNAVAILABLE: "the agent program could not start",
    FaultCode.PROGRAM_FAILED: "the agent program broke off",
    FaultCode.PERMISSION_DENIED: "the agent program denied a tool call",
    FaultCause.FILE_NOT_SHOWN: "a file could not be shown to the judge",
    FaultCause.TOOL_CALL_AS_TEXT: "a tool call came as plain text",
    FaultCode.BUDGET_EXHAUSTED: "the budget ran out",
    FaultCode.CALL_LIMIT: "the cap on calls was reached",
    FaultCode.CANCELLED: "the work was cancelled",
    FaultCode.INTERNAL_ERROR: "the server could not go on",
    FaultCause.DISK_FULL: "the database's disk was full",
}


def fault_in_prose(name: str) -> str:
    """Return a clause that says what happened. The name may be one that a newer server knows."""
    return _IN_PROSE.get(name, name.replace("_", " "))


class Fault(Output):
    code: FaultCode
    detail: str
    role: Role | None = None
    """Whose call it happened to."""
    cause: str | None = None
    """A narrower name than `code`, such as `turn_limit` or `disk_full`. More may be added."""

    @model_validator(mode="before")
    @classmethod
    def _file_a_cause_under_its_code(cls, fields: Any) -> Any:
        name = str(fields.get("code")) if isinstance(fields, dict) else None
        if name in _CODE_OF_CAUSE:
            return fields | {"code": _CODE_OF_CAUSE[name], "cause": name}
        return fields

    @classmethod
    def named(cls, name: str, detail: str) -> Self:
        """Return the fault with this code or cause."""
        return cls.model_validate({"code": name, "detail": detail})

    @property
    def name(self) -> str:
        """Its cause, or else its code."""
        return self.cause or self.code

    def of(self, role: Role) -> "Fault":
        """Return it as a fault of that role's, unless it is known to be another's."""
        return self.model_copy(update={"role": self.role or role})


class CallFailed(Exception):
    def __init__(
        self,
        name: str,
        detail: str,
        retry_after_seconds: float | None = None,
        *,
        maybe_billed: bool = False,
        would_recur: bool = False,
    ) -> None:
        """`name` is a FaultCode or a FaultCause."""
        super().__init__(detail)
        self.fault = Fault.named(name, detail)
        self.retry_after_seconds = retry_after_seconds
        self.maybe_billed = maybe_billed
        """False only if the request never left, or the provider itself refused it."""
        self._would_recur = would_recur

    @property
    def worth_retrying(self) -> bool:
        transient = self.fault.code in (FaultCode.RATE_LIMITED, FaultCode.PROVIDER_ERROR)
        return transient and not self._would_recur
