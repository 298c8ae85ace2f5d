"""What Claude Code lists of each skill, and in what order."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import cache
from unicodedata import category, east_asian_width, normalize

from wcmatch import glob

from skillgrid.attempts.catalog_limits import CatalogEntry, CatalogLimits
from skillgrid.cases.patterns import filter_by_globs
from skillgrid.formats.readings import claude_code
from skillgrid.formats.readings.reading import Reading
from skillgrid.formats.skill import Skill
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import ProgramName
from skillgrid.prompts import render

# Its own skills, in its order, with the room that each description takes in the real catalog.
BUILT_IN_SIZES = {
    "dataviz": 1436,
    "update-config": 690,
    "keybindings-help": 228,
    "code-review": 1060,
    "simplify": 176,
    "fewer-permission-prompts": 163,
    "loop": 336,
    "claude-api": 1170,
    "workflow-authoring": 230,
    "run": 361,
    "plugin-authoring": 255,
    "init": 59,
    "security-review": 71,
}
# Its other skills keep their descriptions, whatever the budget.
_MAY_LOSE_DESCRIPTION = ("init", "security-review")
_SMALL_BUDGET = 8000
_LARGE_BUDGET = 30_000
_VERSION = re.compile(r"claude-(?:[a-z]+-)?(\d)(?:[-.](\d))?(?!\d)")
_GLOB_FLAGS = glob.DOTGLOB | glob.MATCHBASE
_GLOB_SECONDS = 0.5
_MOST_WILDCARDS = 5


def reading_of(skill: Skill) -> Reading:
    return skill.readings[ProgramName.CLAUDE_CODE]


def lists_in_system_message(model: str) -> bool:
    """Say whether the catalog follows the user's turn, as opposed to being a reminder in it.

    The real program does so for other makers' models too, but many chat templates refuse that.
    """
    is_opus_4_7 = re.search(r"opus-4[-.]7", model)
    return "claude" in model and not (_has_small_context(model) or is_opus_4_7)


def is_revealed_by(path: str, skill: Skill) -> bool:
    """Say whether the skill joins the catalog once the model has touched this file."""
    reading = reading_of(skill)
    if reading.flaw or claude_code.is_for_users_only(reading):
        return False
    patterns = claude_code.path_patterns(reading)
    cheap = [each.strip("/") for each in patterns if each.count("*") <= _MOST_WILDCARDS]
    globs = [*cheap, *(f"{each}/**" for each in cheap)]
    with suppress(Invalid):
        return bool(filter_by_globs(globs, [path], _GLOB_FLAGS, _GLOB_SECONDS))
    return False


def _has_small_context(model: str) -> bool:
    """It goes by the name, and takes any model that it does not know to have a large one."""
    found = _VERSION.search(model)
    return found is not None and (int(found[1]), int(found[2] or 0)) <= (4, 6)


def _budget(model: str, context_tokens: int | None) -> int:
    if model:
        return _SMALL_BUDGET if _has_small_context(model) else _LARGE_BUDGET
    return min(context_tokens * 4 // 100, _LARGE_BUDGET) if context_tokens else _SMALL_BUDGET


def _whole_entry(skill: Skill) -> CatalogEntry:
    reading, name = reading_of(skill), skill.folder_name
    if reading.name != name and re.fullmatch(r"[\w:.-]+", reading.name, re.ASCII):
        name = f"{name} ({reading.name})"
    return CatalogEntry(name, claude_code.listing_of(reading), skill)


@cache
def _built_in() -> list[CatalogEntry]:
    blocks = {name: name.replace("-", "_") for name in BUILT_IN_SIZES}
    return [CatalogEntry(name, render("claude-code", block)) for name, block in blocks.items()]


def _folder_of(entry: CatalogEntry) -> str:
    return entry.skill.folder_name if entry.skill else entry.name


def _arrange(entries: list[CatalogEntry]) -> list[CatalogEntry]:
    taken = set(map(_folder_of, entries))
    own = sorted(entries, key=lambda entry: normalize("NFD", _folder_of(entry)))
    return [*own, *(entry for entry in _built_in() if entry.name not in taken)]


def _width(text: str) -> int:
    """Return the columns that a text takes in a terminal, in which the budget is counted."""
    if text.isascii():
        return len(text)
    spacing = (each for each in text if category(each) not in ("Mn", "Me", "Cf"))
    return sum(2 if east_asian_width(each) in "WF" else 1 for each in spacing)


def _squeeze(entries: list[CatalogEntry], budget: int) -> list[CatalogEntry]:
    """Keep every name. Skip each description that does not fit, and go on to the next."""

    def size(entry: CatalogEntry) -> int:
        return 2 + (_width(entry.description) if entry.skill else BUILT_IN_SIZES[entry.name])

    def is_kept_anyway(entry: CatalogEntry) -> bool:
        return not entry.skill and entry.name not in _MAY_LOSE_DESCRIPTION

    spare = budget - sum(_width(entry.name) + len("- \n") for entry in entries) + 1
    spare -= sum(size(entry) for entry in entries if is_kept_anyway(entry))
    squeezed = []
    for entry in entries:
        if is_kept_anyway(entry):
            squeezed.append(entry)
        elif size(entry) <= spare:
            spare -= size(entry)
            squeezed.append(entry)
        else:
            squeezed.append(replace(entry, description=""))
    return squeezed


LIMITS = CatalogLimits(
    whole_entry=_whole_entry,
    program=ProgramName.CLAUDE_CODE,
    cap=claude_code.LONGEST_LISTING,
    arrange=_arrange,
    budget=_budget,
    squeeze=_squeeze,
)
