"""Keeping keys out of whatever is logged, stored or shown."""

import json
import os
import re
from collections.abc import Iterable
from urllib.parse import quote

# Shorter values are placeholders such as "none", and replacing them would mangle ordinary text.
_SHORTEST_SECRET = 8
_SECRET_VARIABLE = re.compile(r"(_API_KEY|_ACCESS_KEY|_TOKEN|_SECRET|_PASSWORD)$")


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
    # Unlike `items`, this survives another thread's removing a variable.
    return [os.getenv(name, "").strip() for name in os.environ if _SECRET_VARIABLE.search(name)]


def looks_random(secret: str) -> bool:
    """Say whether no model would write the secret unless it had been shown it."""
    return len(secret) >= 20 or (len(secret) >= 11 and not re.fullmatch(r"[A-Za-z_ -]+", secret))
