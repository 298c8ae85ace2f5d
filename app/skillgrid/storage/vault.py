"""Encryption of the secrets that are stored in the database."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken, MultiFernet

from skillgrid.kit.problems import Invalid


class Vault:
    """A set of keys. The first seals and any opens, so that they can be rotated."""

    def __init__(self, keys: Sequence[str]) -> None:
        try:
            self._fernet = MultiFernet([Fernet(key) for key in keys])
        except ValueError:
            raise Invalid(
                "invalid_setting",
                "Each of SKILLGRID_SECRET_KEYS must be 32 random bytes in URL-safe base64.",
            ) from None

    def seal(self, secret: str) -> str:
        return self._fernet.encrypt(secret.encode()).decode()

    def open(self, sealed: str) -> str | None:
        """Return the secret, or None if it was sealed with a key that this process lacks."""
        with suppress(InvalidToken, ValueError):
            return self._fernet.decrypt(sealed).decode()
        return None


def folder_key(data_dir: Path, *, create: bool) -> str | None:
    """Return the data folder's own key, or None if it has none and none is to be created."""
    path = data_dir / "secret.key"
    if not path.exists():
        if not create:
            return None
        draft = path.with_suffix(f".{os.getpid()}")
        draft.touch(mode=0o600)
        draft.write_bytes(Fernet.generate_key())
        # Linking cannot overwrite, so processes that start together end up with one key.
        with suppress(FileExistsError):
            os.link(draft, path)
        draft.unlink()
    return path.read_text().strip()
