"""The eval formats, in the order in which they are tried."""

from pkgutil import resolve_name

from skillgrid.eval_formats.eval_format import EvalFormat

# Another tool's format goes above `case_list`, which takes any entries with prompts. Tables come
# last, as a prompt may hold one.
_READERS = [
    "harbor:FORMAT",
    "vally:FORMAT",
    "plugin_eval:FORMAT",
    "plugin_eval:PROMPT_FORMAT",
    "tessl:FORMAT",
    "tessl:TASK_FORMAT",
    "promptfoo:FORMAT",
    "waza:FORMAT",
    "skill_up:FORMAT",
    "skillgrade:FORMAT",
    "dotnet_skills:FORMAT",
    "case_list:FORMAT",
    "promptfoo:TABLE_FORMAT",
    "markdown_table:FORMAT",
    "delimited_table:FORMAT",
]

FORMATS: list[EvalFormat] = [
    resolve_name(f"skillgrid.eval_formats.readers.{name}") for name in _READERS
]
SUFFIXES = frozenset(suffix for each in FORMATS for suffix in each.suffixes)
