"""The files of a case: those that it names, and those that it holds."""

import json
import posixpath
import re
from dataclasses import dataclass, field
from typing import Any

from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.source import EvalSource
from skillgrid.formats.file_map import Binary
from skillgrid.formats.paths import relative_path
from skillgrid.kit.text import clip

_DESTINATIONS = ("dest", "destination", "target", "to", "path", "name", "filename", "file")
_PATH = re.compile(r"(?:\.{1,2}/)*(?:evals|files|fixtures?|data)/[\w./-]{1,200}")
_SOURCES = ("src", "source", "from", "fixture")
_CONTENTS = ("content", "contents", "text", "body")


@dataclass
class CaseFiles:
    source: EvalSource
    files: dict[str, Any] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)

    def add(self, written: Any) -> None:
        """Add a `files` field: a map of paths to contents, or a list of paths and objects."""
        if isinstance(written, dict) and not _is_one_file(written):
            for path, content in written.items():
                if isinstance(content, str) and _PATH.fullmatch(content):
                    self._add_fixture(content, path)
                else:
                    self.add_content(path, content)
        elif isinstance(written, str):
            self.add(words.split_text(written))
        else:
            for entry in filter(None, words.as_list(written)):
                self._add_entry(entry)

    def add_content(self, path: str, content: Any) -> None:
        is_binary = isinstance(content, Binary) or words.as_map(content).keys() == {"base64"}
        if isinstance(content, dict | list) and not is_binary:
            content = json.dumps(content, indent=2, ensure_ascii=False)
        if destination := _inside_workspace(path):
            self.files[destination] = content if is_binary else words.as_text(content) or ""
        else:
            self.missing.append(clip(path, 500))

    def add_copy(self, path: str, destination: str) -> None:
        """Add a file or a folder from beside the eval file. An empty destination is the top."""
        inside = "" if destination.strip("./") == "" else _inside_workspace(destination)
        found = self.source.files_at(path, inside) if inside is not None else {}
        if "." in found:
            found = {posixpath.basename(path): found["."]}
        self.files |= found
        if inside is None and destination != path:
            self.missing.append(clip(f"{destination} (it is outside the workspace)", 500))
        elif not found:
            self.missing.append(clip(path, 500))

    def _add_entry(self, entry: Any) -> None:
        named = words.as_map(entry) or {"path": entry}
        destination, origin = (
            next(filter(None, (words.as_text(named.get(key)) for key in keys)), "")
            for keys in (_DESTINATIONS, _SOURCES)
        )
        content = next((named[key] for key in _CONTENTS if named.get(key) is not None), None)
        if not (destination or origin):
            self.missing.append(f"a file with no path ({clip(', '.join(named), 60)})")
        elif content is not None:
            if named.get("encoding") == "base64":
                content = {"base64": content}
            self.add_content(destination or origin, content)
        else:
            origin = origin or words.as_text(named.get("path")) or destination
            self._add_fixture(origin, destination or origin)

    def _add_fixture(self, written: str, destination: str) -> None:
        """Add a fixture, sought first where skill-creator keeps them."""
        path, inside = _inside_workspace(written), _inside_workspace(destination)
        if path and inside and (found := self.source.fixtures.fixture(path)):
            for name, data in found.items():
                self.files[f"{inside}{name.removeprefix(path)}"] = self.source.content_of(data)
        else:
            self.add_copy(written, destination)


def take_files(fields: dict[str, Any], source: EvalSource, key: str) -> dict[str, Any]:
    """Take a record's files out of its fields. Return its `files`, `setup` and `missing_files`."""
    files, overlay = CaseFiles(source), CaseFiles(source)
    for name in words.FILES:
        files.add(fields.pop(name, None))
    if re.fullmatch(r"\w[\w .-]*", key):
        overlay.files |= source.overlay(f"{key}/setup")
    overlay.add(fields.pop("setup.files", None))
    for name in ("fixture", "fixture_dir"):
        if folder := words.as_text(fields.get(name)):
            inside = f"fixtures/{fields.pop(name)}"
            overlay.add_copy(inside if source.files_at(inside, "") else folder, "")
    missing = [*words.as_list(fields.pop("missing_files", None)), *files.missing, *overlay.missing]
    return {"files": files.files, "setup": overlay.files, "missing_files": list(map(str, missing))}


def _is_one_file(written: dict[str, Any]) -> bool:
    keys = written.keys()
    return bool(keys & {"path", "dest", "src"} or (keys & _DESTINATIONS and keys & _CONTENTS))


def _inside_workspace(path: str) -> str | None:
    try:
        return relative_path(path.removeprefix("/workspace/"))
    except ValueError:
        return None
