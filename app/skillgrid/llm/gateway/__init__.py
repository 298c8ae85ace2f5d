"""The one package that imports LiteLLM. That takes seconds, so get here through `loading`."""

from skillgrid.llm.gateway.calls import Gateway

__all__ = ["Gateway"]
