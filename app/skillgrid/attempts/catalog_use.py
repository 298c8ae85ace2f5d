"""How much of a program's catalog some skills take, by our imitation of the program."""

from bisect import bisect_left
from collections.abc import Mapping

from skillgrid.attempts.catalog_limits import CatalogEntry, CatalogLimits
from skillgrid.attempts.catalog_use_schemas import CatalogUse
from skillgrid.attempts.clients import CLIENTS
from skillgrid.attempts.programs import PROGRAMS
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import ClientName, ProgramName
from skillgrid.kit.text import likely_tokens

_LARGEST_SIZE = 2**24


def catalog_use(program: ProgramName, skills: Mapping[str, Skill], model: str | None) -> CatalogUse:
    """`skills` are by path. The model defaults to the program's usual one."""
    limits = CLIENTS[ClientName(program)].limits
    model = model or PROGRAMS[program].usual_model
    found = {path: skill for path, skill in skills.items() if not skill.is_misnamed}
    listable = [s for s in found.values() if not (limits.hidden_by(s) or limits.flaw_in(s))]
    whole = limits.arrange([limits.entry(skill) for skill in listable])
    budget = limits.budget(model, None)
    offered = _by_path(whole, found)
    shown = _by_path(limits.catalog(listable, model, None), found)
    return CatalogUse(
        program=program,
        model=model,
        skills=len(offered),
        shows_descriptions=limits.cap != 0,
        tokens=sum(likely_tokens(f"{e.name}: {e.description}") for e in offered.values()),
        budget=budget,
        size=None if budget is None else _size_of(whole, limits),
        built_in_size=None if budget is None else _size_of(limits.arrange([]), limits),
        name_only=[path for path, entry in shown.items() if entry != offered[path]],
        left_out=[path for path in offered if path not in shown],
    )


def _by_path(catalog: list[CatalogEntry], skills: Mapping[str, Skill]) -> dict[str, CatalogEntry]:
    entries = {id(entry.skill): entry for entry in catalog}
    return {path: entries[id(skill)] for path, skill in skills.items() if id(skill) in entries}


def _size_of(catalog: list[CatalogEntry], limits: CatalogLimits) -> int:
    """Return the least budget that leaves the catalog whole, as each program counts its own way."""
    budgets = range(_LARGEST_SIZE)
    return bisect_left(budgets, True, key=lambda budget: limits.squeeze(catalog, budget) == catalog)
