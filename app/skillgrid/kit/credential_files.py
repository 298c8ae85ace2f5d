"""The files in which AWS's and Google's tools keep credentials. An unreadable one is left out."""

import configparser
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any


def default_credential_files() -> list[Path]:
    """Return what changes when someone signs in to a cloud again."""
    signed_in = Path(_expanded("~/.aws/sso/cache")).glob("*")
    return [*map(Path, _aws_files()), *sorted(signed_in), gcloud_default_file()]


def aws_profiles() -> Iterator[configparser.SectionProxy]:
    for path in _aws_files():
        parser = configparser.RawConfigParser(strict=False)
        with suppress(configparser.Error, UnicodeError):
            parser.read(path)
        yield from (parser[name] for name in parser.sections())


def gcloud_default_file() -> Path:
    """Return where `gcloud auth application-default login` writes."""
    settings = os.getenv("APPDATA", "") if os.name == "nt" else _expanded("~/.config")
    folder = os.getenv("CLOUDSDK_CONFIG") or Path(settings, "gcloud")
    return Path(folder, "application_default_credentials.json")


def read_google_credentials(source: str) -> dict[str, Any]:
    """Return the fields in some JSON or in the file at a path, or none if it cannot be read."""
    try:
        is_json = source.lstrip().startswith("{")
        fields = json.loads(source if is_json else Path(source).read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}
    return fields if isinstance(fields, dict) else {}


def google_credentials() -> Iterator[dict[str, Any]]:
    """Yield each set of credentials that Vertex may be called with."""
    yield read_google_credentials(os.getenv("VERTEXAI_CREDENTIALS", ""))
    yield read_google_credentials(os.getenv("GOOGLE_APPLICATION_CREDENTIALS", ""))
    yield read_google_credentials(str(gcloud_default_file()))


def _aws_files() -> list[str]:
    return [
        _expanded(os.getenv("AWS_SHARED_CREDENTIALS_FILE") or "~/.aws/credentials"),
        _expanded(os.getenv("AWS_CONFIG_FILE") or "~/.aws/config"),
    ]


def _expanded(path: str) -> str:
    # Path.expanduser raises for a user who has no home, as in some containers.
    return os.path.expanduser(path)  # noqa: PTH111
