"""The one package that imports LiteLLM. That takes seconds, so get here through `loading`."""

from skillgrid.llm.gateway.calls import Gateway
from skillgrid.llm.gateway.leftovers import free_leftovers

__all__ = ["Gateway"]

free_leftovers()
