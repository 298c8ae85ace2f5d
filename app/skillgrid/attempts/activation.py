"""The record of the skills and files that a trial's model has asked for, by any means."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from skillgrid.attempts.commands import ShellCommand
from skillgrid.attempts.offer import Offer
from skillgrid.attempts.skill_location import SkillLocation
from skillgrid.formats.skill import Skill
from skillgrid.kit.text import one_line

_IDENTIFYING_CHARACTERS = 200
# A listing of skills may well show the whole of a body that is no longer than this.
_LINES_IN_A_LISTING = 20


@dataclass
class Activation:
    offer: Offer
    skill_location: SkillLocation
    fixtures: Collection[str]
    """The paths of the case's own files."""
    loaded: list[Skill] = field(default_factory=list)
    asked_for: list[str] = field(default_factory=list)
    """The listed skills that the model has asked for, in order, whether or not it got them."""
    opened_files: list[str] = field(default_factory=list)
    invoked: bool = False
    """Whether the user's own words loaded the skill under test."""

    @property
    def fired(self) -> bool:
        return self.offer.skill.name in self.asked_for

    @property
    def taken_by(self) -> str | None:
        return next(iter(self.asked_for), None)

    @property
    def readable_skills(self) -> list[Skill]:
        """The skills whose files can be read before they are loaded."""
        return self.offer.listed if self.skill_location.open else []

    @property
    def main_files(self) -> dict[str, Skill]:
        location = self.skill_location
        return {location.path(skill, skill.main_path): skill for skill in self.readable_skills}

    def ask_for(self, skill: Skill) -> None:
        if skill in self.offer.listed and skill.name not in self.asked_for:
            self.asked_for.append(skill.name)

    def invoke(self, skill: Skill) -> bool:
        """Load a skill that the user has asked for. Return False if it was loaded already."""
        if skill in self.loaded:
            return False
        self.invoked |= skill is self.offer.skill and not self.fired
        self.ask_for(skill)
        self.loaded.append(skill)
        return True

    def named(self, name: str) -> Skill | None:
        """Return the skill that a load tool's argument means. Some programs list its folder."""
        wanted = name.strip().removeprefix("/").casefold()
        skills = (*self.loaded, *self.offer.listed)
        by_name = (skill for skill in skills if skill.name.casefold() == wanted)
        by_folder = (skill for skill in skills if skill.folder_name == wanted)
        return next(by_name, None) or next(by_folder, None)

    def note_garbled_load(self, arguments: str) -> None:
        """Asking is firing, even if the arguments are too garbled to carry the call out."""
        for skill in self.offer.listed:
            if re.search(rf"(?i)(?<![\w-]){re.escape(skill.name)}(?![\w-])", arguments):
                self.ask_for(skill)

    def note_mentions(self, text: str) -> None:
        """Count a skill as asked for if the text names its main file, even in the wrong folder."""
        for skill in self.readable_skills:
            ending = re.escape(f"{skill.folder_name}/{skill.main_path}")
            # Codex keeps its own skills in `.system`, and one may have the same name.
            if re.search(rf"(?i)(?<![\w-])(?<!/\.system/){ending}", text):
                self.ask_for(skill)

    def note_reading(self, path: str) -> None:
        if skill := self.main_files.get(path):
            self.ask_for(skill)
        if path in self.fixtures:
            return
        own = self.offer.skill
        for file in own.resources:
            if path == self.skill_location.path(own, file) and file not in self.opened_files:
                self.opened_files.append(file)

    def note_commands(self, commands: Iterable[ShellCommand], files: Collection[str]) -> None:
        for command in commands:
            if not command.reads:
                continue
            paths = command.files_among(files)
            if self.surveys(command):
                paths = [path for path in paths if path not in self.main_files]
            else:
                self.note_mentions(" ".join(command.arguments))
            for path in paths:
                self.note_reading(path)

    def note_shown(self, text: str, *, from_search: bool) -> None:
        """Count a skill as asked for if a tool's result shows its body.

        A real shell has more ways to print a skill than reading the command could find.
        """
        shown = one_line(text)
        shows_body = _has_every_line if from_search else has_opening_of
        for skill in self.offer.listed:
            others = (one_line(each.body) for each in self.loaded if each is not skill)
            if shows_body(shown, skill) and not any(shows_body(body, skill) for body in others):
                self.ask_for(skill)

    def searches(self, commands: Iterable[ShellCommand]) -> bool:
        """Say whether what the commands print is lines that were picked from many files."""
        return any(each.reads and each.picks_lines and self.surveys(each) for each in commands)

    def surveys(self, command: ShellCommand) -> bool:
        """Say whether a reader looks through skills, as opposed to opening one."""
        named = sum(command.goes_into(skill.folder_name) for skill in self.readable_skills)
        opens = named == 1 or (named > 1 and not command.shows_a_glimpse)
        return not (opens or command.prints_whole_files)


def has_opening_of(shown: str, skill: Skill) -> bool:
    """Say whether a text, on one line, has the start of the skill's body."""
    opening = one_line(skill.body)[:_IDENTIFYING_CHARACTERS]
    return bool(opening) and opening in shown


def _has_every_line(shown: str, skill: Skill) -> bool:
    lines = [one_line(line) for line in skill.body.split("\n") if line.strip()]
    return len(lines) > _LINES_IN_A_LISTING and all(line in shown for line in lines)
