"""Prompts and instructions, which are not listed for a model to load as skills are."""

import posixpath
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from wcmatch import glob

from skillgrid.cases.case import Case
from skillgrid.cases.patterns import filter_by_globs
from skillgrid.formats.skill import Skill
from skillgrid.kit.problems import Invalid

_VARIABLE = re.compile(r"\$\{input:([\w.-]+)(?::([^}\n]{0,2000}+))?\}")
_NOT_GIVEN = "(not given)"
_WORD = re.compile(r"(?:[\w.~@-]*[/\\])*[\w.@-]*")
_URL = re.compile(r"\b\w+://\S+|(?<!\S)\S[^\s@]*+@\S+\.\w+")
# Without a folder, only these endings tell a file from code such as os.path.
_ENDINGS = frozenset(
    """bash bicep c cc cfg conf cpp cs csproj css csv dart docx ex go gradle graphql h hpp html ini
    ipynb java jpg js json jsonl jsx kt lock lua md mdx mjs pdf php png pptx proto ps1 psm1 py rb rs
    rst scala scss sh sql svelte svg swift tf toml ts tsx txt vue xlsx xml yaml yml""".split()  # noqa: SIM905
)
_PRODUCT = re.compile(r"(?:Node|Next|Nuxt|Vue|React|Three|Express|D3|Chart)\.js")
_BARE_FILES = ("Dockerfile", "Gemfile", "Jenkinsfile", "Makefile")
_GLOBS = re.compile(r"(?:\{[^{}]*\}|[^,])+")
_GLOB_SECONDS = 0.5
_MOST_WILDCARDS = 5


def filled(prompt: Skill, case: Case) -> str:
    """Return the prompt's body, with each `${input:name}` replaced by its value."""
    values = _values(prompt, case)

    def replacement(variable: re.Match[str]) -> str:
        value = values[variable[1]]
        return _NOT_GIVEN if value is None else value

    return _VARIABLE.sub(replacement, prompt.body)


def unfilled(prompt: Skill, case: Case) -> list[str]:
    """Return the names of the prompt's variables for which the case has no value."""
    return [name for name, value in _values(prompt, case).items() if value is None]


def repeated_characters(prompt: Skill, case: Case) -> int:
    """Return how much `filled` adds by putting values in more than once."""
    values = _values(prompt, case)
    uses = Counter(name for name, _ in _VARIABLE.findall(prompt.body))
    return sum(len(values[name] or "") * (times - 1) for name, times in uses.items())


def _values(prompt: Skill, case: Case) -> dict[str, str | None]:
    hints: dict[str, str] = {}
    for name, hint in _VARIABLE.findall(prompt.body):
        hints[name] = hints.get(name) or hint
    return {name: _value(case, name, hint) for name, hint in hints.items()}


def _value(case: Case, name: str, hint: str) -> str | None:
    """Find a value in the case's inputs, a `name=value` in its prompt, or the variable's hint."""
    if name in case.inputs:
        return case.inputs[name]
    assignment = rf"""(?<![\w-]){re.escape(name)}=(?:"([^"]*)"|'([^']*)'|([^\s`]*[^\s`.,;]))"""
    if f"{name}=" in case.prompt and (found := re.search(assignment, case.prompt)):
        return found[found.lastindex or 0]
    return hint or None


def applies(instruction: Skill, case: Case) -> bool:
    """Say whether `applyTo` matches a path of the case. With no globs or no paths, it does."""
    globs = _globs(instruction)
    user_text = "\n".join([case.prompt, *case.follow_ups])
    paths = [*case.files, *case.missing_files, *_paths_named(user_text, globs)]
    if not paths or not globs:
        return True
    deadline = time.thread_time() + _GLOB_SECONDS
    return any(_matches(pattern, paths, deadline) for pattern in dict.fromkeys(globs))


def _paths_named(text: str, globs: Sequence[str]) -> Iterator[str]:
    """Yield the paths that the text mentions. A folder's path ends with a slash."""
    endings = _ENDINGS | {each.rpartition(".")[2] for each in globs if "." in each}
    for word in _URL.sub(" ", text[:100_000]).split():
        for written in _WORD.findall(word[:500]):
            path = written.replace("\\", "/").rstrip(".").removeprefix("./")
            name = posixpath.basename(path)
            ending = name.rpartition(".")[2] if "." in name else ""
            is_file = (
                ending[:1].isalpha()
                and ("/" in path or ending in endings)
                and not _PRODUCT.fullmatch(path)
            )
            is_folder = path.endswith("/") and path.strip("/") != ""
            if is_file or is_folder or name in _BARE_FILES:
                yield path


def _globs(instruction: Skill) -> list[str]:
    written = instruction.document.fields.get("applyTo") or ""
    listed = written if isinstance(written, list) else [written]
    found = (each.strip(" '\"") for text in listed for each in _GLOBS.findall(str(text)))
    return [each for each in found if each]


def _matches(pattern: str, paths: Sequence[str], deadline: float) -> bool:
    seconds = deadline - time.thread_time()
    if seconds <= 0 or len(re.findall(r"\*+", pattern)) > _MOST_WILDCARDS:
        return False
    pattern = pattern.removeprefix("./").lstrip("/")
    anywhere = pattern if pattern.startswith("**") else f"**/{pattern}"
    files = [path.lstrip("/") for path in paths if not path.endswith("/")]
    # Any file in a folder could be meant, so the folder decides, unless only the name is asked for.
    in_folders = [f"{path}file".lstrip("/") for path in paths if path.endswith("/")]
    folder = posixpath.dirname(anywhere)
    with suppress(Invalid):
        if filter_by_globs([anywhere], [*files, *in_folders], glob.DOTGLOB, seconds):
            return True
        if in_folders and folder != "**":
            return bool(filter_by_globs([f"{folder}/*"], in_folders, glob.DOTGLOB, seconds))
    return False
