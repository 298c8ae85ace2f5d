"""The eval formats, in the order in which they are tried."""

from importlib import import_module

from skillgrid.eval_formats.eval_format import EvalFormat

# Each names a module of `readers` that has a FORMAT. Another tool's format goes above
# `case_list`, which takes any entries with prompts. Tables come last, as a prompt may hold one.
_READERS = [
    "vally",
    "case_list",
    "markdown_table",
    "delimited_table",
]

FORMATS: list[EvalFormat] = [
    import_module(f"skillgrid.eval_formats.readers.{name}").FORMAT for name in _READERS
]
SUFFIXES = frozenset(suffix for each in FORMATS for suffix in each.suffixes)
