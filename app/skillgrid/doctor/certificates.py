"""The certificate authorities that calls trust."""

import asyncio
import os
import ssl
from collections.abc import AsyncIterator
from pathlib import Path

from skillgrid.doctor.context import CheckupContext
from skillgrid.doctor.findings import Topic
from skillgrid.doctor.schemas import CheckupFinding

_SYSTEM_BUNDLES = (
    Path("/etc/ssl/certs/ca-certificates.crt"),
    Path("/etc/pki/tls/certs/ca-bundle.crt"),
    Path("/etc/ssl/ca-bundle.pem"),
    Path("/etc/ssl/cert.pem"),
)


async def certificates(_context: CheckupContext) -> AsyncIterator[CheckupFinding]:
    yield await asyncio.to_thread(examine_certificates)


def examine_certificates() -> CheckupFinding:
    topic = Topic("certificates")
    # LiteLLM's own variable is a switch, or else a bundle that comes before the others.
    verify = os.getenv("SSL_VERIFY", "").strip().lower()
    if verify == "false":
        found = "SSL_VERIFY is false, so anyone on the way to a provider can read its key."
        return topic.warning(found, f"Unset it. {trust_mend()}")
    variables = ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"]
    if verify not in ("", "true"):
        variables.insert(0, "SSL_VERIFY")
    variable = next((name for name in variables if os.getenv(name)), None)
    if variable is None:
        return topic.ok("No bundle is set, so the public authorities are trusted.")
    path = os.environ[variable]
    mend = f"Unset {variable}, or point it at a file of certificates in PEM format{_example()}."
    try:
        ssl.create_default_context(cafile=path)
    except ssl.SSLError:
        return topic.failed(f"The file that {variable} names holds no certificate.", mend, path)
    except OSError as error:
        found = f"The file that {variable} names cannot be read: {error.strerror}."
        return topic.failed(found, mend, path)
    return topic.ok(f"The bundle that {variable} names is trusted.", path)


def trust_mend() -> str:
    """Say how to have a private authority trusted, such as that of a proxy that opens TLS."""
    return (
        "To trust a private authority, set SSL_CERT_FILE where the server runs to a bundle that"
        f" has it{_example()}."
    )


def _example() -> str:
    return next((f", such as {path}" for path in _SYSTEM_BUNDLES if path.is_file()), "")
