"""Paths inside a skill or a case."""

import re

PROJECT_FILE = "skillgrid.toml"

_LONGEST_PATH = 500
_GENERATED_FOLDERS = ("__pycache__", "__MACOSX", "node_modules")
# Browsers are given these two, so they keep to what JavaScript reads alike.
PRIVATE_NAME = re.compile(r"\.(?:git|DS_Store|env(?:\..*)?|envrc|netrc|ssh|aws|credentials\.json)")
KEY_NAME = re.compile(
    r"id_(?:rsa|dsa|ecdsa|ed25519)|.+\.(?:pem|key|p12|pfx|ppk|jks|keystore|env)"
    r"|\.(?:npmrc|pypirc|pgpass|git-credentials)|secrets?\.(?:json|ya?ml|toml)"
    r"|(?:credentials|client[-_]secret.*|service[-_]account.*)\.json"
)


def relative_path(path: str) -> str:
    """Return the path with forward slashes. Raises ValueError if it could leave its folder."""
    slashed = path.replace("\\", "/")
    parts = [part for part in slashed.split("/") if part not in ("", ".")]
    if not parts or ".." in parts or re.match(r"/|[A-Za-z]:", slashed):
        raise ValueError(f"{path[:100]!r} is not a relative path inside the folder")
    if len(path) > _LONGEST_PATH or re.search("[\x00-\x1f\ud800-\udfff]", path):
        raise ValueError(f"{path[:60]!r} is too long a path, or has a control character")
    return "/".join(parts)


def is_hidden(path: str) -> bool:
    """Say whether the path is one for secrets or tools' own files, such as .env and .git."""
    return any(part.startswith(".") or part in _GENERATED_FOLDERS for part in path.split("/"))


def is_private(path: str) -> bool:
    """Say whether the path is left out even of an overlay, which may hold .claude and the like."""
    parts = path.split("/")
    return any(part in _GENERATED_FOLDERS or PRIVATE_NAME.fullmatch(part) for part in parts)


def is_read_for_catalog(path: str) -> bool:
    """Say whether an agent program may read this file of a skill to make its catalog."""
    is_main = path.rpartition("/")[2].casefold() == "skill.md"
    return belongs_to_skill(path) and (is_main or path == "agents/openai.yaml")


def belongs_to_skill(path: str) -> bool:
    """Say whether the file is part of the skill. Evals are not, as they hold the answers."""
    is_for_testing = path == PROJECT_FILE or path.partition("/")[0].casefold() == "evals"
    return not (is_hidden(path) or is_for_testing)
