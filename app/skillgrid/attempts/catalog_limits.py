"""A client's catalog of skills, and the ways in which it is shortened."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import ProgramName
from skillgrid.kit.text import clip


@dataclass(frozen=True)
class CatalogEntry:
    """A skill, as a catalog shows it."""

    name: str
    description: str
    skill: Skill | None = None
    """None for a skill that is built into the program."""
    path: str = ""
    """That of its main file, in a catalog that shows paths."""


def _as_written(skill: Skill) -> CatalogEntry:
    return CatalogEntry(skill.name, skill.description, skill)


@dataclass(frozen=True)
class CatalogLimits:
    """The ways in which a client arranges and shortens its catalog. The defaults leave it whole."""

    whole_entry: Callable[[Skill], CatalogEntry] = _as_written
    program: ProgramName | None = None
    """The one whose rules say which skills are left out. With none, every skill is listed."""
    cap: int | None = None
    """The most characters of one description. With 0, only names are shown."""
    arrange: Callable[[list[CatalogEntry]], list[CatalogEntry]] = lambda entries: entries
    """Orders the entries, and adds the built-in skills."""
    budget: Callable[[str, int | None], int | None] = lambda *_: None
    """Returns the size of the whole catalog, given a model's name, if known, and its context."""
    squeeze: Callable[[list[CatalogEntry], int], list[CatalogEntry]] = lambda entries, _: entries
    """Makes a catalog fit its budget."""

    def flaw_in(self, skill: Skill) -> str | None:
        """Return why the client cannot read a skill, if it cannot."""
        return skill.readings[self.program].flaw if self.program else None

    def hidden_by(self, skill: Skill) -> str | None:
        """Return the setting that keeps a skill out of the catalog, if one does."""
        setting = skill.readings[self.program].hidden_by if self.program else None
        return setting.phrase if setting else None

    def entry(self, skill: Skill) -> CatalogEntry:
        entry = self.whole_entry(skill)
        if self.cap is None:
            return entry
        return replace(entry, description=clip(entry.description, self.cap) if self.cap else "")

    def catalog(
        self, skills: Sequence[Skill], model: str, context_tokens: int | None
    ) -> list[CatalogEntry]:
        listed = (skill for skill in skills if not (self.hidden_by(skill) or self.flaw_in(skill)))
        entries = self.arrange([self.entry(skill) for skill in listed])
        budget = self.budget(model, context_tokens)
        return entries if budget is None else self.squeeze(entries, budget)


def shown_of(skill: Skill, catalog: Iterable[CatalogEntry]) -> str | None:
    """Return what is shown of the skill's description, or None if it is not listed."""
    return next((entry.description for entry in catalog if entry.skill is skill), None)
