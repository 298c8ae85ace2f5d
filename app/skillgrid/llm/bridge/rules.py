"""What one bridge lets through."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from hmac import compare_digest
from typing import Any

from skillgrid.kit.text import clip, storable

# Claude Code's mark for a long context, and the variant that Gemini CLI asks for by itself.
_PROGRAMS_SUFFIX = re.compile(r"(\[1m\]|-customtools)\Z", re.IGNORECASE)


class Refused(Exception):
    """A request that the bridge does not pass on. Its text is a sentence that says why."""

    def __init__(self, why: str, status: int = 400) -> None:
        super().__init__(why)
        self.status = status


@dataclass(frozen=True)
class BridgeRules:
    model: str
    """The name that the program was told to use."""
    key: str
    """Made up, and worth nothing once the bridge has closed."""
    max_output_tokens: int
    parameters: Mapping[str, Any]

    def check_key(self, key: str) -> None:
        if not compare_digest(key.encode(errors="replace"), self.key.encode()):
            raise Refused("The request did not have the trial's key.", 401)

    def check_model(self, model: str) -> None:
        if _PROGRAMS_SUFFIX.sub("", model) != _PROGRAMS_SUFFIX.sub("", self.model):
            raise Refused(
                f"The request was for the model {self.quoted(model)}, and the trial's is"
                f" {self.model!r}.",
                403,
            )

    def quoted(self, text: str) -> str:
        return quoted(text.replace(self.key, "[key]"))


def quoted(value: object) -> str:
    """Return a word of the request's, fit for a refusal."""
    return repr(clip(storable(value), 80)) if isinstance(value, str) else "none"
