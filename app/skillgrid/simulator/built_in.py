"""Three simulated models that every Skillgrid has, so that it can be tried with no key."""

from contextlib import ExitStack
from dataclasses import replace
from threading import Lock
from zlib import crc32

from skillgrid.simulator.default_script import default_script
from skillgrid.simulator.exchange import Call, Completion
from skillgrid.simulator.server import Simulator

MODELS = ("sim-a/eager", "sim-b/steady", "sim-c/wary")
JUDGE = MODELS[1]


def _delayed_script(call: Call) -> Completion:
    """Answer as the default script does, slowly enough for a grid to be seen filling."""
    spread = crc32((call.model + call.prompt).encode()) % 100 / 100
    return replace(default_script(call), delay_seconds=0.1 + 0.4 * spread)


class BuiltIn(ExitStack):
    """The simulator behind the built-in models. It starts when one of them is first named."""

    def __init__(self) -> None:
        super().__init__()
        self._starting = Lock()
        self._url = ""

    def url_for(self, model: str) -> str | None:
        if model not in MODELS:
            return None
        with self._starting:
            if not self._url:
                simulator = Simulator(_delayed_script, keep_calls=False)
                self._url = self.enter_context(simulator.running()).url
        return self._url
