"""What a case needs the model to work with, as far as its prose says. It reads English."""

import re
from collections.abc import Iterable
from enum import StrEnum
from functools import cached_property, lru_cache

from skillgrid.cases.tool_names import usual_name


class Need(StrEnum):
    FILES = "files"
    """Tools that write."""
    SHELL = "commands"
    """Those, and a shell. Only a program can make a spreadsheet, a PDF or an image."""


_LONGEST_READ = 5000
_MADE_BY_PROGRAM = r"xlsx|xlsm|docx|pptx|pdf|png|jpe?g|gif|webp|zip|mp[34]|wav|parquet|sqlite"
_WRITTEN = (
    r"md|mdx|txt|json|jsonl|ya?ml|toml|csv|tsv|xml|html|css|svg|py|ipynb|[cm]?[jt]sx?|sh|sql|go|rs"
    r"|rb|java|kt|swift|cs|csproj|cpp|php|tf|tex|ini|cfg|conf|log|vue|drawio|excalidraw"
)
_PRODUCT = r"(?!(?:node|next|nuxt|vue|react|three|express|d3|chart|p5)\.js)"
_FILE_NAME = (
    rf"(?:(?<![\w.]){_PRODUCT}[\w*>}}-]*\.(?:{_MADE_BY_PROGRAM}|{_WRITTEN})\b(?!\()"
    r"|\b(?:Dockerfile|Makefile)\b)"
)
_DOCUMENT = (
    r"\b(?:spreadsheet|workbook|excel|xlsx|docx|pptx|pdf|png|powerpoint|word\ doc(?:ument)?"
    r"|slide\ deck)s?\b"
)
_ON_DISK = rf"(?:{_FILE_NAME}|{_DOCUMENT}|\b(?:files?|folder|director(?:y|ies)|disk)\b|\w/\W)"
_COMMAND = (
    r"(?:`[^`]+`|\.(?:py|sh|[cm]?js|ts)\b|\b(?:scripts?|commands?|tests?|test\ suite|build|linter"
    r"|cli|bash|shell|git|gh|npm|npx|pnpm|pip|uv|python3?|node|pytest|make|cargo|dotnet|curl"
    r"|docker)\b)"
)
_PROJECT = r"\b(?:project|solution|repo|repository|codebase)\b"
_ALTER = (
    r"add|change|clean|convert|edit|enable|fix|implement|make|migrate|modify|patch|refactor|remove"
    r"|rename|replace|revise|rewrite|trim|update|upgrade"
)
_CHANGE = (
    r"creat(?:e[sd]?|ing)|writ(?:es?|ten|ing)|wrote|sav(?:e[sd]?|ing)|generat(?:e[sd]?|ing)"
    r"|produc(?:e[sd]?|ing)|updat(?:e[sd]?|ing)|edit(?:s|ed|ing)?|modif(?:y|ies|ied|ying)"
    r"|delet(?:e[sd]?|ing)|overwrit(?:es?|ten)|renam(?:e[sd]?)|append(?:s|ed)?|export(?:s|ed)?"
    r"|scaffold(?:s|ed)?"
)


def _within(words: int) -> str:
    """Return a pattern for a gap of up to that many words, in one clause."""
    return rf"(?:\ [^\s;]{{1,80}}){{0,{words}}}?\ \S{{0,80}}?"


class _AnyOf:
    """Patterns that are compiled when first used, as every command loads this module."""

    def __init__(self, *patterns: str) -> None:
        self._patterns = patterns

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile("|".join(self._patterns), re.IGNORECASE | re.VERBOSE)

    def search(self, text: str) -> re.Match[str] | None:
        return self._compiled.search(text)


_EXPECTS_FILES = _AnyOf(
    rf"\b(?:{_CHANGE})\b{_within(5)}{_ON_DISK}",
    rf"{_ON_DISK}\S{{0,3}}{_within(4)}\b(?:(?:is|are|was|were|been|be|gets?)\ (?:\w+\ )?"
    rf"(?:{_CHANGE}|unchanged|untouched)|exists?)\b",
    rf"{_FILE_NAME}\S{{0,3}}\ (?:file\ )?(?:has|contains|includes|lists|is|opens|defines)\b",
    rf"\b(?:cell|sheet|column|slide|page)s?\b{_within(4)}\.(?:{_MADE_BY_PROGRAM})\b",
    rf"^(?:the\ )?(?:\w+\ )?(?:{_DOCUMENT}|output\ file)\ (?:has|contains|includes|is|opens)\b",
    rf"^(?:the\ )?\S{{0,80}}?{_FILE_NAME}\S{{0,3}}\ \w",
    r"\b(?:write|edit)(?:_file|\ tool)\b | \bsaved\ (?:as|to|in|under)\b | \bsub-?agents?\b",
)
_EXPECTS_COMMANDS = _AnyOf(
    rf"(?:^|\b(?:and|then|not|never|first|agent|assistant|model|claude|it|should|must)\ )"
    rf"(?:re-?)?(?:runs?|ran|execute[sd]?)\b{_within(4)}{_COMMAND}",
    rf"\b(?:invoke[sd]?|call(?:s|ed)|use[sd])\b{_within(3)}(?:scripts/|\.(?:py|sh)\b|\bscript\b)",
    rf"{_COMMAND}{_within(2)}\b(?:is|are|was|were)\ (?:run|executed|invoked)\b",
    r"^(?:runs|ran|executes|executed)\ (?!(?:in|on|at|under|without|with|faster|through)\b)",
    r"^(?:the\ (?:agent|assistant|model)\ )?(?:\w+ly\ )?(?:(?:re)?built|installed|tested|pulled)\b",
    r"\bby\ (?:running|executing)\b | \bbuilds\ (?:and\ runs|successfully)\b",
    r"\b(?:bash|shell)\ tool\b | \btests\ (?:still\ )?pass\b | \bexits?\ (?:with\ )?(?:code|0)\b",
)
# What follows one of these is the content of advice, and not a deed.
_SPEECH = _AnyOf(
    r"""\b(?:say|state|mention|explain|recommend|suggest|advise|tell|describe|warn|note|show|offer
    |propose|instruct|ask|identif(?:y|ie)|flag|cover|discuss|provide|remind|outline)s?\b
    |\b(?:how\ to|guidance|instructions|steps?\ (?:to|for)|example)\b"""
)
_ORDER = r"(?:^|[.,:!?]\ |\b(?:and|then|please|you|to|now|just)\ )"
_ASKS_FOR_FILES = _AnyOf(
    rf"{_ORDER}(?:save|write|export|output|put|store)\b{_within(8)}\b(?:to|as|in|into|under)\b"
    rf"{_within(3)}{_ON_DISK}",
    rf"{_ORDER}(?:create|make|build|generate|produce|write|update|edit|modify|fix|rename|delete"
    rf"|scaffold|refactor)\b{_within(3)}(?:{_FILE_NAME}|{_DOCUMENT}|\bfile\b)",
    rf"{_ORDER}(?:{_ALTER})\b{_within(8)}(?:{_FILE_NAME}|{_PROJECT})",
    rf"{_ORDER}(?:implement|execute|apply)\ (?:this|the|my)\b{_within(2)}\b(?:plan|spec|patch)\b",
    rf"{_ORDER}(?:convert|turn)\b{_within(6)}\b(?:to|into)\b{_within(2)}{_DOCUMENT}",
)
_ASKS_FOR_COMMANDS = _AnyOf(
    rf"(?:^|[.,:!?]\ |\b(?:and|then|please|you)\ )(?:run|execute)\b{_within(3)}{_COMMAND}",
    rf"{_ORDER}(?:build|compile)\ (?:this|the)\b{_within(1)}{_PROJECT}",
    r"^(?:please\ )?run\ (?:the|this|my|our|all)\ (?!numbers)",
)
_ASKS_HOW = _AnyOf(r"\b(?:how\ (?:do|can|should|would|to)|what(?:'s|\ is|\ are)|why|explain)\b")
_NEEDS_A_PROGRAM = _AnyOf(rf"\.(?:{_MADE_BY_PROGRAM})\b", _DOCUMENT)
_READING = _AnyOf(
    rf"\b(?:reads?|opens?|looks?|search(?:es)?|checks?|consults?|loads?)\b{_within(4)}"
    rf"(?:{_FILE_NAME}|\bfiles?\b)",
    r"\bread_file\b",
)
_WORKSPACE_TOOLS = frozenset({"delegate", "edit_file", "list_files", "search", "write_file"})


@lru_cache(maxsize=4096)
def need_of_expectation(text: str) -> Need | None:
    return _need_of(text, _EXPECTS_FILES, _EXPECTS_COMMANDS, unless_after=_SPEECH)


def need_of_request(text: str) -> Need | None:
    prose = re.sub(r"(?s)```.*?```", "", text)
    # A request comes before or after what is pasted with it.
    ends = f"{prose[: _LONGEST_READ // 2]}\n{prose[-_LONGEST_READ // 2 :]}"
    return _need_of_ends(ends if len(prose) > _LONGEST_READ else prose)


@lru_cache(maxsize=4096)
def _need_of_ends(text: str) -> Need | None:
    return _need_of(text, _ASKS_FOR_FILES, _ASKS_FOR_COMMANDS, unless_after=_ASKS_HOW)


def need_of_path(path: str) -> Need:
    return Need.SHELL if re.search(rf"(?i)\.(?:{_MADE_BY_PROGRAM})$", path) else Need.FILES


def need_of_tools(tools: Iterable[str]) -> Need | None:
    names = set(map(usual_name, tools))
    if "shell" in names:
        return Need.SHELL
    return Need.FILES if names & _WORKSPACE_TOOLS else None


@lru_cache(maxsize=4096)
def speaks_of_reading(text: str) -> bool:
    return _READING.search(text[:_LONGEST_READ]) is not None


def _need_of(text: str, files: _AnyOf, commands: _AnyOf, unless_after: _AnyOf) -> Need | None:
    need = None
    for written in re.split(r"(?<=[.!?;])\s+|\n", text[:_LONGEST_READ]):
        sentence = " ".join(written.lstrip("-*• \t").split())
        for pattern in (commands, files):
            found = pattern.search(sentence)
            if found is None or unless_after.search(sentence[: found.start() + 1]):
                continue
            if pattern is commands or _NEEDS_A_PROGRAM.search(found[0]):
                return Need.SHELL
            need = Need.FILES
    return need
