"""promptfoo's tests, gathered from its config and the files and tables that it refers to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.readers.delimited_table import find_table
from skillgrid.eval_formats.records import unreadable
from skillgrid.eval_formats.source import EvalSource
from skillgrid.kit.text import clip

_EXPECTED_COLUMN = re.compile(r"\s*__expected\d*\s*", re.IGNORECASE)
# Any other cell is the text that the answer must equal.
_ASSERT_IN_A_CELL = re.compile(
    r"""(?sx)
    ( (?:not-)?
      (?: (?:is|i?contains|model-graded|context|llm|rouge|perplexity|answer|starts|word)-[a-z0-9-]+
        | i?contains | regex | equals | g-eval | grade | javascript | fn | eval | python | similar
        | factuality | skill-used | latency | cost | levenshtein | bleu | classifier | webhook ) )
    (?: \(([\d.]+)\) )? (?: :\s*(.*) )?
    """
)
_CELL_TYPES = {"grade": "llm-rubric", "fn": "javascript", "eval": "javascript"}


@dataclass(frozen=True)
class TestLoader:
    config: dict[str, Any]
    source: EvalSource
    absent: list[str] = field(default_factory=list)
    """The files of tests that did not come, or are code."""

    def resolved(self, written: Any) -> Any:
        """Return what a `$ref` or a `file://` leads to, or else the value. Raises Invalid."""
        reference = words.as_map(written).get("$ref", written if isinstance(written, str) else None)
        if reference is None:
            return written
        path, _, pointer = str(reference).removeprefix("file://").partition("#")
        found = self.source.document(path) if path else self.config
        for name in filter(None, pointer.split("/")):
            found = words.as_map(found).get(name)
        if found is None:
            raise unreadable(
                f"It refers to {clip(str(reference), 200)}, which did not come with it."
            )
        return found

    def load(self, written: list[Any], default: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        """Yield each test with its place, and with the defaults merged in."""
        for number, entry in enumerate(written, 1):
            if isinstance(entry, dict) and "path" not in entry:
                yield f"test {number}", self.merged(default, entry)
                continue
            pattern = str(words.as_map(entry).get("path", entry)).removeprefix("file://")
            for path in self.source.glob(pattern):
                tests = self._tests_in(path)
                if not tests:
                    self.absent.append(clip(path, 190))
                for inner, test in enumerate(tests, 1):
                    yield f"{path}, test {inner}", self.merged(default, words.as_map(test))

    def merged(self, default: dict[str, Any], written: Any) -> dict[str, Any]:
        test = words.as_map(self.resolved(written))
        maps: dict[str, dict[str, Any]] = {}
        for name in ("vars", "options", "metadata"):
            maps[name] = {}
            for part in (default.get(name), *words.as_list(test.get(name))):
                maps[name] |= words.as_map(self.resolved(part))
        shared = (
            [] if maps["options"].pop("disableDefaultAsserts", False) else default.get("assert")
        )
        written_asserts = [*words.as_list(shared), *words.as_list(test.get("assert"))]
        asserts = [each for a in written_asserts for each in words.as_list(self.resolved(a))]
        return default | test | maps | {"assert": asserts}

    def _tests_in(self, path: str) -> list[Any]:
        if path.endswith((".csv", ".tsv")):
            text = self.source.text(path) or ""
            delimiter = "\t" if path.endswith(".tsv") else ","
            return tests_in_table(text) or _as_tests(find_table(text, any, delimiter))
        is_data = path.endswith((".yaml", ".yml", ".json", ".jsonl"))
        return words.as_list(self.source.document(path)) if is_data else []


def tests_in_table(text: str) -> list[dict[str, Any]]:
    """Return the rows of a table that has a column `__expected`."""
    return _as_tests(find_table(text, lambda cells: any(map(_EXPECTED_COLUMN.fullmatch, cells))))


def _as_tests(table: tuple[list[str], Iterator[tuple[int, list[str]]]] | None) -> list[Any]:
    header, rows = table or ([], iter(()))
    tests = []
    for _, cells in rows:
        test: dict[str, Any] = {"vars": {}, "assert": []}
        for name, cell in zip(map(str.strip, header), cells, strict=False):
            if name and not name.startswith("__"):
                test["vars"][name] = cell
            elif cell.strip() and _EXPECTED_COLUMN.fullmatch(name):
                test["assert"].append(_as_assert(cell))
            elif cell.strip():
                test[name.removeprefix("__")] = cell
        if any(map(str.strip, cells)):
            tests.append(test)
    return tests


def _as_assert(cell: str) -> dict[str, Any]:
    if cell.startswith("file://"):
        return {"type": "python" if ".py" in cell else "javascript", "value": cell.strip()}
    found = _ASSERT_IN_A_CELL.fullmatch(cell.strip())
    if not found:
        return {"type": "equals", "value": cell}
    kind, threshold, value = found.groups()
    return {"type": _CELL_TYPES.get(kind, kind), "value": value, "threshold": threshold}
