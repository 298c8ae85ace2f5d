"""Signatures that can be checked with no record of what was sent. They keep nothing secret."""

import os
from base64 import b64decode, b64encode
from hashlib import shake_128

from skillgrid.simulator.tokens import as_text, encoded

_NONCE_BYTES = 6
_LEAST_BYTES = 24


def sign(subject: object, thinking_tokens: int = 0) -> str:
    """Return a signature. Like a real one it holds the thinking, so it grows with it."""
    size_bytes = max(_LEAST_BYTES, 3 * thinking_tokens)
    return b64encode(_signed(os.urandom(_NONCE_BYTES), subject, size_bytes)).decode()


def is_signature_of(subject: object, signature: str) -> bool:
    try:
        # Google's SDK sends the bytes back in the URL-safe alphabet.
        raw = b64decode(signature.replace("-", "+").replace("_", "/"), validate=True)
    except ValueError:
        return False
    return len(raw) >= _LEAST_BYTES and raw == _signed(raw[:_NONCE_BYTES], subject, len(raw))


def sealed_id(prefix: str, subject: object) -> str:
    """Return a new id that tells, when it comes back, whether `subject` came back with it."""
    return prefix + _signed(os.urandom(_NONCE_BYTES), subject, 2 * _NONCE_BYTES).hex()


def is_sealed_with(subject: object, sealed: str) -> bool:
    try:
        raw = bytes.fromhex(sealed[-4 * _NONCE_BYTES :])
    except ValueError:
        return False
    return raw == _signed(raw[:_NONCE_BYTES], subject, 2 * _NONCE_BYTES)


def _signed(nonce: bytes, subject: object, size_bytes: int) -> bytes:
    digest = shake_128(nonce + encoded(f"{size_bytes} {as_text(subject)}"))
    return nonce + digest.digest(size_bytes - _NONCE_BYTES)
