"""The providers that LiteLLM reaches, and the server's credentials for each."""

import os
from contextlib import suppress

import litellm

from skillgrid.llm.clouds import CLOUDS, prepare_cloud_libraries

# These sign in through a browser, which would hang a server.
_INTERACTIVE_PROVIDERS = frozenset({"github_copilot", "chatgpt"})
_WITH_OTHER_VARIABLES = (
    "anthropic",
    "azure",
    "bedrock",
    "fireworks_ai",
    "gemini",
    "ollama",
    "ollama_chat",
    "perplexity",
    "sagemaker",
    "together_ai",
    "vertex_ai",
)


class Providers:
    def __init__(self) -> None:
        prepare_cloud_libraries()
        names = {getattr(provider, "value", provider) for provider in litellm.provider_list}
        self._names: frozenset[str] = frozenset(names - _INTERACTIVE_PROVIDERS)

    def __contains__(self, provider: str) -> bool:
        return provider in self._names

    def provider_of(self, bare_name: str) -> str | None:
        """Return the provider that LiteLLM assumes for a name without a prefix."""
        with suppress(litellm.BadRequestError):
            provider: str = litellm.get_llm_provider(bare_name)[1]
            return provider if provider in self else None
        return None

    def lack(self, provider: str) -> str | None:
        """Return what to do for the server to be connected to a provider, or None if it is."""
        if provider in CLOUDS:
            return CLOUDS[provider]().lack
        missing = self._missing_variables(provider)
        return f"Set {' and '.join(missing)} where the server runs" if missing else None

    def _missing_variables(self, provider: str) -> list[str]:
        """Return the variables that the server lacks for this provider to be connected."""
        missing: list[str] = litellm.validate_environment(f"{provider}/model")["missing_keys"]
        usual = _key_variable(provider)
        if provider not in _WITH_OTHER_VARIABLES and usual not in os.environ:
            # LiteLLM misses nothing for a provider that it does not check, and would send it
            # OpenAI's key.
            return [usual]
        return [usual] if missing == ["GOOGLE_API_KEY", usual] else missing


def _key_variable(provider: str) -> str:
    return f"{provider.upper()}_API_KEY"


def server_key(provider: str) -> str | None:
    return None if provider in _WITH_OTHER_VARIABLES else os.environ.get(_key_variable(provider))
