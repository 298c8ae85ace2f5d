"""How the server signs in to Azure, Bedrock and Vertex, found from variables and files alone."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.util import find_spec

from skillgrid.kit.credential_files import (
    aws_profiles,
    gcloud_default_file,
    read_google_credentials,
)

_AWS_ROLE_VARIABLES = (
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
)
_AWS_PROFILE_SOURCES = frozenset(
    {
        "aws_access_key_id",
        "credential_process",
        "login_session",
        "role_arn",
        "sso_session",
        "sso_start_url",
    }
)
_AWS_PROFILE_VARIABLES = ("AWS_PROFILE_NAME", "AWS_DEFAULT_PROFILE", "AWS_PROFILE")
_AZURE_KEYS = ("AZURE_OPENAI_API_KEY", "AZURE_API_KEY")
_SERVICE_PRINCIPAL = ("AZURE_TENANT_ID", "AZURE_CLIENT_ID", "AZURE_CLIENT_SECRET")


@dataclass(frozen=True)
class SignIn:
    """Neither text holds a variable's value, so any project may be shown them."""

    by: str | None = None
    """What was found to sign in with, or to begin to. None if there is no sign of this cloud."""
    lack: str | None = None
    """What to do for it to work, as a sentence without its full stop."""


def _azure() -> SignIn:
    by = _first_set(*_AZURE_KEYS, "AZURE_AD_TOKEN")
    if not by and _all_set(*_SERVICE_PRINCIPAL):
        by = "a service principal"
        if not _installed("azure.identity"):
            return SignIn(by, _install("azure"))
    address = _first_set("AZURE_API_BASE")
    if not by:
        missing = "AZURE_API_KEY" if address else "AZURE_API_BASE and AZURE_API_KEY"
        lack = (
            f"Set {missing} where the server runs (AZURE_AD_TOKEN, or AZURE_TENANT_ID with"
            " AZURE_CLIENT_ID and AZURE_CLIENT_SECRET, can replace the key)"
        )
        return SignIn(address, lack)
    return SignIn(by, None if address else "Set AZURE_API_BASE where the server runs")


def _bedrock() -> SignIn:
    if by := _first_set("AWS_BEARER_TOKEN_BEDROCK"):
        return SignIn(by)
    if by := _first_set("AWS_ACCESS_KEY_ID"):
        complete = _all_set("AWS_SECRET_ACCESS_KEY")
        return SignIn(by, None if complete else "Set AWS_SECRET_ACCESS_KEY where the server runs")
    if by := _first_set(*_AWS_ROLE_VARIABLES):
        return SignIn(by)
    if by := _first_set(*_AWS_PROFILE_VARIABLES):
        complete = _has_aws_credentials(os.environ[by])
        return SignIn(by, None if complete else f"Set {by} to a profile that has credentials")
    if _has_aws_credentials("default"):
        return SignIn("the default AWS profile")
    if _is_false("AWS_EC2_METADATA_DISABLED"):
        return SignIn("the instance's role")
    return SignIn(
        lack="Set AWS_BEARER_TOKEN_BEDROCK, AWS_PROFILE, or AWS_ACCESS_KEY_ID and"
        " AWS_SECRET_ACCESS_KEY where the server runs"
    )


def _has_aws_credentials(profile_name: str) -> bool:
    return any(
        profile.name.removeprefix("profile ").strip(' "') == profile_name
        and not _AWS_PROFILE_SOURCES.isdisjoint(profile)
        for profile in aws_profiles()
    )


def _vertex() -> SignIn:
    if by := _first_set("VERTEXAI_CREDENTIALS", "GOOGLE_APPLICATION_CREDENTIALS"):
        if not read_google_credentials(os.environ[by]):
            return SignIn(by, f"Point {by} at a JSON file of credentials that the server can read")
    elif read_google_credentials(str(gcloud_default_file())):
        by = "gcloud's default credentials"
    elif _is_false("NO_GCE_CHECK"):
        by = "the machine's service account"
    else:
        lack = (
            "Set GOOGLE_APPLICATION_CREDENTIALS or run `gcloud auth application-default login`"
            " where the server runs"
        )
        return SignIn(_first_set("VERTEXAI_PROJECT"), lack)
    return SignIn(by, None if _installed("google.auth") else _install("vertex"))


CLOUDS: Mapping[str, Callable[[], SignIn]] = {
    "azure": _azure,
    "bedrock": _bedrock,
    "vertex_ai": _vertex,
}


def prepare_cloud_libraries() -> None:
    # A library that finds no credentials would go on to ask a cloud's metadata address.
    os.environ.setdefault("NO_GCE_CHECK", "true")
    if not _first_set(*_AWS_PROFILE_VARIABLES):  # A profile may rest on the instance's role.
        os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
    # LiteLLM does not read the names that Azure's own guides use.
    _copy_variable("AZURE_OPENAI_ENDPOINT", to="AZURE_API_BASE")
    _copy_variable("AZURE_OPENAI_AD_TOKEN", to="AZURE_AD_TOKEN")
    if not _first_set(*_AZURE_KEYS):
        # Chat calls go through OpenAI's SDK, to which LiteLLM does not pass its own variable.
        _copy_variable("AZURE_AD_TOKEN", to="AZURE_OPENAI_AD_TOKEN")


def _copy_variable(name: str, *, to: str) -> None:
    if _all_set(name) and not _all_set(to):
        os.environ[to] = os.environ[name]


def _first_set(*variables: str) -> str | None:
    return next((name for name in variables if _all_set(name)), None)


def _all_set(*variables: str) -> bool:
    # CI turns a missing secret into an empty variable.
    return all(os.getenv(name, "").strip() for name in variables)


def _is_false(variable: str) -> bool:
    return os.getenv(variable, "").lower() == "false"


def _installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:  # Its parent is missing too.
        return False


def _install(extra: str) -> str:
    return (
        f"Install the extra skillgrid[{extra}] where the server runs (in Skillgrid's folder:"
        f" .venv/bin/pip install -e '.[{extra}]')"
    )
