"""Telling a validator that its value comes from storage, where a later limit must not refuse it."""

from pydantic import ValidationInfo

STORED = {"stored": True}
"""The context in which to validate a stored document."""


def is_stored(info: ValidationInfo) -> bool:
    return info.context is STORED
