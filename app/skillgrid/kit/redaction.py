"""Keeping keys out of whatever is logged, stored or shown."""

import json
import os
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from urllib.parse import quote, unquote

from skillgrid.kit.credential_files import aws_profiles, google_credentials

# Shorter values are placeholders such as "none", and replacing them would mangle ordinary text.
_SHORTEST_SECRET = 8
_SECRET_VARIABLE = re.compile(r"(_API_KEY|_ACCESS_KEY|_TOKEN|_TOKEN_BEDROCK|_SECRET|_PASSWORD)$")
_PROXY_VARIABLE = re.compile(r"(?i)(https?|all)_proxy")
_SECRET_FIELDS = (
    "aws_secret_access_key",
    "aws_session_token",
    "client_secret",
    "private_key",
    "refresh_token",
)


class Redactor:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._secrets: tuple[str, ...] = ()
        self.learn(*secrets)

    def learn(self, *secrets: str) -> None:
        spellings = {each for s in secrets if len(s) >= _SHORTEST_SECRET for each in _spellings(s)}
        if new := spellings - set(self._secrets):
            # Longest first, in case one secret contains another.
            self._secrets = tuple(sorted({*self._secrets, *new}, key=len, reverse=True))

    def __call__(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[redacted]")
        return text


def _spellings(secret: str) -> set[str]:
    """Return the secret as it is, and as JSON and URLs escape it."""
    escaped = json.dumps(secret)[1:-1]
    return {secret, escaped, escaped.replace("/", "\\/"), quote(secret, safe="", errors="replace")}


def environment_secrets() -> list[str]:
    """Return the secrets in this process's variables, and in the clouds' credential files."""
    secrets = []
    # Unlike `items`, this survives another thread's removing a variable.
    for name in os.environ:
        value = os.getenv(name, "").strip()
        if _SECRET_VARIABLE.search(name):
            secrets.append(value)
        elif _PROXY_VARIABLE.fullmatch(name):
            secrets.extend(_proxy_secrets(value))
    for fields in (*aws_profiles(), *google_credentials()):
        secrets.extend(str(fields[name]) for name in _SECRET_FIELDS if name in fields)
    return secrets


def _proxy_secrets(url: str) -> Iterator[str]:
    """Yield a proxy's password, also as its URL and its header have it."""
    login = url.split("://", 1)[-1].rpartition("@")[0]
    if password := login.partition(":")[2]:
        yield from (password, unquote(password), f"{login}@")
        yield b64encode(unquote(login).encode(errors="replace")).decode()


def looks_random(secret: str) -> bool:
    """Say whether no model would write the secret unless it had been shown it."""
    return len(secret) >= 20 or (len(secret) >= 11 and not re.fullmatch(r"[A-Za-z_ -]+", secret))
