"""What a provider adds to its prices in the region that calls go to."""

import os

from litellm.llms.openai.data_residency import infer_openai_data_residency

from skillgrid.llm.price_rows import Row

_OPENAI_FIELDS = {
    "eu": "regional_processing_uplift_multiplier_eu",
    "us": "regional_processing_uplift_multiplier_us",
    "fedramp": "fedramp_uplift_multiplier",
}
_USUAL_UPLIFT = 1.1


def row_keys(provider: str, name: str) -> list[str]:
    """Return the keys that a model's row may have, the most exact first."""
    keys = [f"{provider}/{name}", name]
    region = _variable("AWS_REGION_NAME", "AWS_REGION", "AWS_DEFAULT_REGION")
    return [f"bedrock/{region}/{name}", *keys] if provider == "bedrock" and region else keys


def uplift(provider: str, base_url: str | None, row: Row | None) -> float:
    """Return the factor on every rate. A model that LiteLLM does not list gets the usual one."""
    if provider == "vertex_ai" and _vertex_location(row or {}) != "global":
        field = "regional_endpoint_uplift_multiplier"
    elif residency := infer_openai_data_residency(provider, base_url):
        field = _OPENAI_FIELDS[residency]
    else:
        return 1
    return _USUAL_UPLIFT if row is None else row.get(field) or 1


def _vertex_location(row: Row) -> str:
    """Return where LiteLLM sends the model's calls."""
    wanted = _variable("VERTEXAI_LOCATION", "VERTEX_LOCATION")
    supported: list[str] = row.get("supported_regions") or [wanted or "us-central1"]
    return wanted if wanted in supported else supported[0]


def _variable(*names: str) -> str:
    return next(filter(None, map(os.environ.get, names)), "")
