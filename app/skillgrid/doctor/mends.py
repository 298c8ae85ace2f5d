"""What to do about a call that failed."""

import re

from skillgrid.doctor.certificates import trust_mend
from skillgrid.doctor.findings import Topic
from skillgrid.doctor.schemas import CheckupFinding
from skillgrid.llm.faults import Fault, FaultCode

# These say nothing of the model.
_NOT_TRIED = (FaultCode.BUDGET_EXHAUSTED, FaultCode.CALL_LIMIT, FaultCode.CANCELLED)
_PASSING = {
    FaultCode.RATE_LIMITED: "Try again later, or ask the provider for a higher limit.",
    FaultCode.CUT_OFF: "It may think at length. Set max_output_tokens on its connection to the most"
    " that it can write, which gives it room.",
}
_LASTING = {
    FaultCode.KEY_REFUSED: "Replace it where the server runs, or with `skillgrid connection add`.",
    FaultCode.OUT_OF_CREDIT: "Add credit to the provider's account, or raise its limit or quota.",
    FaultCode.UNKNOWN_MODEL: "Correct the name or the base URL, which usually ends in /v1.",
    FaultCode.NOT_CONNECTED: "Connect it, and try again.",
    FaultCode.ADDRESS_REFUSED: "Have the operator put the connection in SKILLGRID_CONNECTIONS.",
    FaultCode.TIMEOUT: "Check that no firewall drops the call, or raise"
    " SKILLGRID_CALL_TIMEOUT_SECONDS for a slow model.",
    FaultCode.REQUEST_REFUSED: "Check that it is a chat model, and that its connection's"
    " max_output_tokens is one that it takes.",
    FaultCode.UNREADABLE: "Use another model as the judge and the assistant.",
}
_OTHERWISE = "Try again later. If it lasts, look at the provider's status or the endpoint's log."

# A fault's code does not tell these apart, so its words must.
_WRONG_CERTIFICATE = re.compile(r"(?i)(hostname|ip address) mismatch|certificate has expired")
_UNTRUSTED = re.compile(r"CERTIFICATE_VERIFY_FAILED")
_BAD_BUNDLE = re.compile(r"\[X509")
_PROXY_LOGIN = re.compile(r"\b407\b")
_SIGN_IN = re.compile(r"invalid_grant|AADSTS|locate credentials|[Tt]oken has expired")
_UNREACHABLE = re.compile(r"Cannot connect to host|Connection timeout to host")


def explain_fault(topic: Topic, fault: Fault) -> CheckupFinding:
    if fault.code in _NOT_TRIED:
        return topic.skipped(f"Not tried. {fault.detail}")
    if fault.code in _PASSING:
        return topic.warning(fault.detail, _PASSING[fault.code])
    mend = _mend_by_wording(fault) or _LASTING.get(fault.code, _OTHERWISE)
    return topic.failed(fault.detail, mend)


def _mend_by_wording(fault: Fault) -> str | None:
    if _WRONG_CERTIFICATE.search(fault.detail):
        return "Use the name that the certificate is for, or renew it. Check the server's clock."
    if _UNTRUSTED.search(fault.detail):
        return trust_mend()
    if _BAD_BUNDLE.search(fault.detail):
        return "Mend the bundle of certificates first."
    if _PROXY_LOGIN.search(fault.detail):
        return "Give the proxy its login, as in HTTPS_PROXY=http://USER:PASSWORD@HOST:PORT."
    if _SIGN_IN.search(fault.detail):
        return "Renew the cloud's credentials where the server runs."
    if _UNREACHABLE.search(fault.detail):
        return (
            "Check that this host is up, and that any base URL and HTTPS_PROXY are right. Behind a"
            " firewall, set HTTPS_PROXY."
        )
    return None
