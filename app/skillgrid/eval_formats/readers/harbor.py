"""Harbor's tasks, which are refused by name."""

import re

from skillgrid.eval_formats.eval_format import TextFormat
from skillgrid.eval_formats.source import EvalSource
from skillgrid.kit.problems import Invalid

REASON = (
    "Harbor's tests run inside the container that the task's Dockerfile builds, and Skillgrid"
    " runs no containers"
)
_TABLE = re.compile(r"^\[(?:verifier|agent)\]\s*$", re.MULTILINE)


def _refuse(text: str, source: EvalSource) -> None:
    is_named = source.file_name in ("task.toml", "instruction.md")
    if is_named or (
        text.startswith(("version", "schema_version", "[", "#")) and _TABLE.search(text)
    ):
        raise Invalid(
            "harbor_task",
            f"It is a Harbor task. {REASON}. Run it with Harbor, or write its instruction as a"
            " case with a `command` check.",
        )


FORMAT = TextFormat("harbor", _refuse, suffixes=())
