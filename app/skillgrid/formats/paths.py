"""Paths inside a skill or a case."""

import re
from collections.abc import Mapping
from typing import Annotated, TypeVar

from pydantic import AfterValidator

_Content = TypeVar("_Content")
_LONGEST_PATH = 500


def relative_path(path: str) -> str:
    """The path with forward slashes. Raises ValueError if it could leave its folder."""
    slashed = path.replace("\\", "/")
    parts = [part for part in slashed.split("/") if part not in ("", ".")]
    if not parts or ".." in parts or re.match(r"/|[A-Za-z]:", slashed):
        raise ValueError(f"{path!r} is not a relative path inside the folder")
    if len(path) > _LONGEST_PATH or re.search(r"[\x00-\x1f]", path):
        raise ValueError(f"{path[:60]!r} is too long a path, or has a control character")
    return "/".join(parts)


def with_relative_paths(files: Mapping[str, _Content]) -> dict[str, _Content]:
    normal: dict[str, _Content] = {}
    for path, content in files.items():
        if (relative := relative_path(path)) in normal:
            raise ValueError(f"{relative!r} is given twice")
        normal[relative] = content
    return normal


FileMap = Annotated[dict[str, str], AfterValidator(with_relative_paths)]
