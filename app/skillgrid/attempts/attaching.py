"""Prompts and instructions, which are not listed for a model to load as skills are."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from wcmatch import glob

from skillgrid.cases.case import Case
from skillgrid.formats.skill import Skill

_VARIABLE = re.compile(r"\$\{input:([\w.-]+)(?::([^}\n]*))?\}")
_NOT_GIVEN = "(not given)"
_WORD = re.compile(r"(?:[\w.~@-]*[/\\])*[\w.@-]*")
_URL = re.compile(r"\b\w+://\S+|\S+@\S+\.\w+")
# Without a folder, only these endings tell a file from code such as os.path.
_ENDINGS = frozenset(
    """bash bicep c cc cfg conf cpp cs csproj css csv dart docx ex go gradle graphql h hpp html ini
    ipynb java jpg js json jsonl jsx kt lock lua md mdx mjs pdf php png pptx proto ps1 psm1 py rb rs
    rst scala scss sh sql svelte svg swift tf toml ts tsx txt vue xlsx xml yaml yml""".split()  # noqa: SIM905
)
_PRODUCT = re.compile(r"(?:Node|Next|Nuxt|Vue|React|Three|Express|D3|Chart)\.js")
_BARE_FILES = ("Dockerfile", "Gemfile", "Jenkinsfile", "Makefile")
_GLOBS = re.compile(r"(?:\{[^{}]*\}|[^,])+")
_FLAGS = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.FORCEUNIX
_MOST_WILDCARDS = 5


def filled(prompt: Skill, case: Case) -> str:
    values = {name: _value(prompt, case, name) for name, _ in _VARIABLE.findall(prompt.body)}
    return _VARIABLE.sub(
        lambda v: _NOT_GIVEN if values[v[1]] is None else values[v[1]] or "", prompt.body
    )


def unfilled(prompt: Skill, case: Case) -> list[str]:
    names = dict.fromkeys(name for name, _ in _VARIABLE.findall(prompt.body))
    return [name for name in names if _value(prompt, case, name) is None]


def _value(prompt: Skill, case: Case, name: str) -> str | None:
    """From the case's inputs, or a `name=value` in its prompt, or else the variable's own hint."""
    if name in case.inputs:
        return case.inputs[name]
    said = rf"""(?<![\w-]){re.escape(name)}=(?:"([^"]*)"|'([^']*)'|([^\s`]*[^\s`.,;]))"""
    if found := re.search(said, case.prompt):
        return found[found.lastindex or 0]
    return next(
        (hint for own, hint in _VARIABLE.findall(prompt.body) if own == name and hint), None
    )


def applies(instruction: Skill, case: Case) -> bool:
    """Always, if it has no `applyTo` or the case has no path."""
    globs, said = _globs(instruction), "\n".join([case.prompt, *case.follow_ups])
    paths = [*case.files, *case.missing_files, *_paths_named(said, globs)]
    return not (paths and globs) or any(_matches(g, path) for g in globs for path in paths)


def _paths_named(text: str, globs: Sequence[str]) -> Iterator[str]:
    """A folder's ends with a slash."""
    for word in _URL.sub(" ", text[:100_000]).split():
        for written in _WORD.findall(word[:500]):
            path = written.replace("\\", "/").rstrip(".").removeprefix("./")
            name = posixpath.basename(path)
            ending = name.rpartition(".")[2] if "." in name else ""
            telling = ending in _ENDINGS or any(each.endswith(f".{ending}") for each in globs)
            is_file = (
                ending[:1].isalpha() and ("/" in path or telling) and not _PRODUCT.fullmatch(path)
            )
            if is_file or name in _BARE_FILES or (path.endswith("/") and path.strip("/")):
                yield path


def _globs(instruction: Skill) -> list[str]:
    written = instruction.document.fields.get("applyTo") or ""
    listed = written if isinstance(written, list) else [written]
    found = (each.strip(" '\"") for text in listed for each in _GLOBS.findall(str(text)))
    return [each for each in found if each]


def _matches(pattern: str, path: str) -> bool:
    pattern = pattern.removeprefix("./").lstrip("/")
    patterns = [pattern if pattern.startswith("**") else f"**/{pattern}"]
    if path.endswith("/"):
        # Any file in it could be meant, so the folder decides, unless only the name is asked about.
        folder = posixpath.dirname(patterns[0])
        patterns += [f"{folder}/*"] * (folder != "**")
        path += "file"
    if len(re.findall(r"\*+", pattern)) <= _MOST_WILDCARDS:
        with suppress(Exception):  # Too many alternatives, for which wcmatch has no public type.
            return glob.globmatch(path.lstrip("/"), patterns, flags=_FLAGS)
    return False
