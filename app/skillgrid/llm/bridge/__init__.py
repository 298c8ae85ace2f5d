"""The one way out of a program's sandbox. It makes the program's model calls through an `Ask`."""

from skillgrid.llm.bridge.rules import BridgeRules
from skillgrid.llm.bridge.server import Bridge, open_bridge

__all__ = ["Bridge", "BridgeRules", "open_bridge"]
