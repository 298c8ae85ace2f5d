"""The files in which AWS's and Google's tools keep credentials. An unreadable one is left out."""

import configparser
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any


def aws_profiles() -> Iterator[configparser.SectionProxy]:
    for path in (
        os.getenv("AWS_SHARED_CREDENTIALS_FILE") or "~/.aws/credentials",
        os.getenv("AWS_CONFIG_FILE") or "~/.aws/config",
    ):
        parser = configparser.RawConfigParser(strict=False)
        with suppress(configparser.Error, UnicodeError):
            parser.read(_expanded(path))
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


def _expanded(path: str) -> str:
    # Path.expanduser raises for a user who has no home, as in some containers.
    return os.path.expanduser(path)  # noqa: PTH111
