"""Every setting. Each is read from the variable `SKILLGRID_<NAME>`."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict, SettingsError

from skillgrid.connections.schemas import ConnectionCreate
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import ProgramName


def _split(value: Any) -> Any:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return value


def _as_origins(urls: list[str]) -> list[str]:
    return [url.rstrip("/").lower() for url in urls]


_COMMAS = BeforeValidator(_split)
_Days = Annotated[float, Field(ge=0, le=36_500)]
_RETRY_SECONDS: list[float] = [5, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SKILLGRID_", env_ignore_empty=True, frozen=True)

    # Storage
    data_dir: Path = Field(default_factory=lambda: user_data_path("skillgrid", appauthor=False))
    database_url: SecretStr | None = None
    secret_keys: Annotated[list[SecretStr], NoDecode, _COMMAS] = []
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    # Retention
    keep_events_days: _Days | None = None
    keep_deliveries_days: _Days | None = None
    keep_journals_days: _Days = 0
    keep_results_days: _Days | None = None
    prune_interval_seconds: NonNegativeFloat = 3600

    # The command line
    warm_seconds: NonNegativeFloat = Field(
        default_factory=lambda: 0 if os.getenv("CI") else 900, allow_inf_nan=False
    )
    """In CI, a process that outlived its step would keep the keys where later steps run."""

    # Access
    cors_origins: Annotated[list[str], NoDecode, _COMMAS, AfterValidator(_as_origins)] = []
    server_key_projects: Annotated[list[str], NoDecode, _COMMAS] = []
    stream_token_seconds: PositiveFloat = 300

    # Webhooks
    webhook_allow_private: bool = False
    webhook_timeout_seconds: PositiveFloat = 15
    webhook_retry_seconds: Annotated[list[PositiveFloat], NoDecode, _COMMAS] = _RETRY_SECONDS

    # Money
    cost_gate_usd: NonNegativeFloat = 5.0
    default_budget_usd: PositiveFloat = 5.0
    max_budget_usd: PositiveFloat | None = None
    reuse_max_age_hours: Annotated[float, Field(gt=0, le=1e6)] = 168

    # Models
    connections: list[ConnectionCreate] = []
    prices_file: Path | None = None
    judge_models: Annotated[list[str], NoDecode, _COMMAS] = [
        "anthropic/claude-haiku-4-5",
        "anthropic/claude-sonnet-5",
        "gemini/gemini-3.8-flash",
        "openai/gpt-5.4-mini",
    ]
    judge_max_output_tokens: PositiveInt = 4096
    judge_max_material_chars: Annotated[int, Field(ge=2000)] = 120_000
    connection_concurrency: PositiveInt = 64
    thinking_tokens: NonNegativeInt = 25_000
    call_timeout_seconds: PositiveFloat = 600
    max_retries: NonNegativeInt = 3
    retry_base_seconds: PositiveFloat = 1
    max_retry_wait_seconds: PositiveFloat = 120

    # Limits on a request
    max_body_bytes: PositiveInt = 10 * 1024 * 1024
    max_json_depth: PositiveInt = 32
    max_json_values: PositiveInt = 250_000
    max_json_files: PositiveInt = 10_000
    max_targets: PositiveInt = 5
    max_repeats: PositiveInt = 20
    max_trials: PositiveInt = 10_000
    max_concurrency: PositiveInt = 64
    max_trigger_probes: PositiveInt = 10
    max_non_trigger_probes: PositiveInt = 6
    max_regression_cases: PositiveInt = 25
    max_cases: PositiveInt = 500
    max_suite_cases: PositiveInt = 2000

    # Workspaces
    workspace_max_files: PositiveInt = 2000
    workspace_max_bytes: PositiveInt = 20 * 2**20
    shell: bool = True
    shell_folders: Annotated[list[Path], NoDecode, _COMMAS] = []
    shell_concurrency: PositiveInt = 8
    shell_max_output_bytes: PositiveInt = 30_000
    shell_max_memory_bytes: PositiveInt = 2**30
    shell_max_processes: PositiveInt = 128
    max_trial_seconds: PositiveFloat = 3600

    # Programs
    programs: dict[ProgramName, str] = {}
    program_concurrency: PositiveInt | None = None

    # Subscriptions
    subscription: bool = False
    """Set by a command's flag alone, never by its variable."""
    subscription_max_trials: PositiveInt = 100
    subscription_concurrency: PositiveInt = 2

    # Packages
    install_packages: bool = True
    install_timeout_seconds: PositiveFloat = 600
    install_max_bytes: PositiveInt = 2 * 2**30
    packages_dir: Path | None = None
    python_index_url: SecretStr | None = None
    npm_registry_url: SecretStr | None = None

    # Documents
    document_timeout_seconds: PositiveFloat = 30
    document_max_memory_bytes: PositiveInt = 2**30

    # Graduation
    graduation_min_runs: PositiveInt = 30
    graduation_max_false_positive_rate: Annotated[float, Field(ge=0, le=1)] = 0.05
    graduation_window_days: Annotated[float, Field(gt=0, le=3650)] = 7
    graduation_max_cases: PositiveInt = 3
    graduation_watch_days: Annotated[float, Field(gt=0, le=3650)] = 14

    # Limits on a project
    max_requests_per_minute: PositiveInt = 60_000
    max_queued_runs: PositiveInt = 1000
    max_open_streams: PositiveInt = 2000
    max_webhooks: PositiveInt = 20

    # Workers
    worker_runs: Annotated[int, Field(ge=2)] = 64
    heartbeat_timeout_seconds: PositiveFloat = 15
    drain_seconds: NonNegativeFloat = 20
    max_crashes: PositiveInt = 5

    @property
    def judge_thinking_tokens(self) -> int:
        """The room for all but targets. A limit that is set by itself is the whole limit."""
        named = self.model_fields_set & {"judge_max_output_tokens", "thinking_tokens"}
        return 0 if named == {"judge_max_output_tokens"} else self.thinking_tokens

    @property
    def prices_path(self) -> Path:
        return self.prices_file or self.data_dir / "prices.json"


def variable_for(setting: str) -> str:
    return f"SKILLGRID_{setting.upper()}"


def load_settings(*, subscription: bool = False) -> Settings:
    """Read the settings. An error names the variable but not its value, which may be a key."""
    try:
        return Settings(subscription=subscription)
    except ValidationError as error:
        faults = (
            f"{'.'.join([variable_for(str(e['loc'][0])), *map(str, e['loc'][1:])])}: {e['msg']}"
            for e in error.errors()
        )
        raise Invalid("invalid_setting", "; ".join(faults)) from None
    except SettingsError as error:
        if '"programs"' in str(error):
            detail = 'SKILLGRID_PROGRAMS must be a JSON object, such as {"codex": "/opt/codex"}.'
        else:
            detail = "SKILLGRID_CONNECTIONS must be a JSON list."
        raise Invalid("invalid_setting", detail) from None
