"""Signatures that can be checked with no record of what was sent. They keep nothing secret."""

import json
import os
from base64 import b64decode, b64encode
from collections import deque
from hashlib import shake_128

from skillgrid.simulator.exchange import Completion, Refusal
from skillgrid.simulator.tokens import as_text, encoded

_NONCE_BYTES = 6
_LEAST_BYTES = 24
_MOST_SCRIPTED = 1000


class Verifier:
    """Knows the simulator's own signatures, and the latest that a script chose for itself."""

    def __init__(self) -> None:
        self._scripted_json: deque[str] = deque(maxlen=_MOST_SCRIPTED)

    def remember(self, answer: Completion | Refusal) -> None:
        if isinstance(answer, Completion):
            if answer.signature:
                self._scripted_json.append(json.dumps(answer.signature))
        elif answer.status == 200 and answer.raw_body:
            self._scripted_json.append(answer.raw_body)

    def accepts(self, subject: object, signature: str) -> bool:
        if _is_signature_of(subject, signature):
            return True
        quoted = json.dumps(signature)
        return bool(signature) and any(quoted in sent for sent in self._scripted_json)


def sign(subject: object, thinking_tokens: int = 0) -> str:
    """Return a signature. Like a real one it holds the thinking, so it grows with it."""
    size_bytes = max(_LEAST_BYTES, 3 * thinking_tokens)
    return b64encode(_signed(os.urandom(_NONCE_BYTES), subject, size_bytes)).decode()


def sealed_id(prefix: str, subject: object) -> str:
    """Return a new id that tells, when it comes back, whether `subject` came back with it."""
    return prefix + _signed(os.urandom(_NONCE_BYTES), subject, 2 * _NONCE_BYTES).hex()


def is_sealed_with(subject: object, sealed: str) -> bool:
    try:
        raw = bytes.fromhex(sealed[-4 * _NONCE_BYTES :])
    except ValueError:
        return False
    return raw == _signed(raw[:_NONCE_BYTES], subject, 2 * _NONCE_BYTES)


def _is_signature_of(subject: object, signature: str) -> bool:
    try:
        # Google's SDK sends the bytes back in the URL-safe alphabet.
        raw = b64decode(signature.replace("-", "+").replace("_", "/"), validate=True)
    except ValueError:
        return False
    return len(raw) >= _LEAST_BYTES and raw == _signed(raw[:_NONCE_BYTES], subject, len(raw))


def _signed(nonce: bytes, subject: object, size_bytes: int) -> bytes:
    digest = shake_128(nonce + encoded(f"{size_bytes} {as_text(subject)}"))
    return nonce + digest.digest(size_bytes - _NONCE_BYTES)
