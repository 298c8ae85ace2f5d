"""`skillgrid run --watch`: a round of runs for each edit, with only what the edit touched."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from skillgrid.cli.exits import problem_details, say_problem
from skillgrid.cli.json_mode import in_json_mode, print_json
from skillgrid.cli.project_settings import ProjectInUse
from skillgrid.cli.running import RunsMade
from skillgrid.cli.selection import Selection
from skillgrid.cli.terminal import console, plain, warn
from skillgrid.cli.watching import noting_interrupts
from skillgrid.formats.skill import type_of
from skillgrid.kit.problems import Invalid, Problem
from skillgrid.kit.terms import SkillType
from skillgrid.kit.text import count, listed
from skillgrid.local.competitors import load_competitors
from skillgrid.local.discovery import BrokenSkill, FoundSkills, load_skills, siblings_of_each
from skillgrid.local.edits import Catalog, Edit, Edits, Reading
from skillgrid.local.eval_files import LocalSkill
from skillgrid.local.waiting import wait_for
from skillgrid.settings import load_settings
from skillgrid.spending.schemas import Spend

_MOST_NAMED = 3


class RunRound(Protocol):
    def __call__(self, found: FoundSkills, selection: Selection, *, is_first: bool) -> RunsMade: ...


@dataclass(frozen=True)
class Watched:
    """What the command names on disk."""

    skills: Sequence[Path]
    suites: Sequence[Path] | None
    field_map: Mapping[str, str]
    competitors: Sequence[str]
    with_siblings: bool
    project: ProjectInUse | None

    def load(self) -> FoundSkills:
        """Read them again. An empty file is a save half done, and not worth paying for."""
        if self.project:
            self.project.check_unchanged()
        found = load_skills(self.skills, self.suites, self.field_map)
        skills, broken = [], list(found.broken)
        for local in found.skills:
            if local.skill.text.strip():
                skills.append(local)
            else:
                detail = f"{local.path}: {local.skill.main_path} is empty."
                broken.append(BrokenSkill(local.path, detail))
        return replace(found, skills=skills, broken=broken)

    def rivals_of(self, skills: Sequence[LocalSkill]) -> list[list[LocalSkill]]:
        """Return each skill's competitors that are on disk. Each round gives their warnings."""
        competitors = load_competitors(self.competitors, _ignore)
        named = [each for each in competitors if isinstance(each, LocalSkill)]
        if not self.with_siblings:
            return [named for _ in skills]
        return [[*named, *siblings] for siblings in siblings_of_each(skills, _ignore)]


class Watch:
    def __init__(self, watched: Watched, selection: Selection, run_round: RunRound) -> None:
        self._watched = watched
        self._selection = selection
        self._run_round = run_round
        self._out = console()
        self._data_dir = _data_folder_apart_from(watched.skills)
        self._edits = Edits(self._is_output)
        competitors = filter(Path.exists, map(Path, watched.competitors))
        self._places = {*watched.skills, *(watched.suites or ()), *competitors}
        if watched.project:
            self._places.add(watched.project.path)
        self._flaws: set[str] = set()
        """Those that have been shown, and are not mended yet."""
        self._work_ids: list[str] = []
        self._spends: list[Spend] = []

    def run_until_interrupted(self, found: FoundSkills) -> None:
        """A first round that cannot start ends the command, as its flags may be at fault."""
        with noting_interrupts() as interrupted, suppress(KeyboardInterrupt):
            reading = self._read(found)
            self._flaws = set(_flaws_of(found))
            made = self._run(found, self._selection, changed=[])
            # As they ran, with any cases that were generated for them.
            self._edits.take(replace(reading, found=replace(found, skills=made.skills)))
            while not interrupted.is_set():
                self._say_waiting()
                self._run_again(*wait_for(self._look, lambda: self._places, self._data_dir))
        self._out.print(plain(f"Stopped watching. {self._total()}", "bold"))
        self._tell("watch.stopped")

    def _run_again(self, found: FoundSkills, edits: Sequence[Edit]) -> None:
        skills = [edit.skill for edit in edits]
        changed = list(dict.fromkeys(each for edit in edits for each in edit.changed))
        selection = self._selection
        if selection.keys:
            there = {c.key for local in skills for file in local.evals for c in file.read.cases}
            selection = replace(selection, keys=[key for key in selection.keys if key in there])
        self._out.print()
        self._out.print(plain(f"Changed: {listed(changed, _MOST_NAMED)}", "bold"), soft_wrap=True)
        if selection.keys == []:
            self._out.print("That has none of the cases that --case names.")
            return
        try:
            self._run(FoundSkills(skills, in_folder=found.in_folder), selection, changed)
        except Problem as problem:
            self._report(problem)

    def _run(self, found: FoundSkills, selection: Selection, changed: list[str]) -> RunsMade:
        number = len(self._spends) + 1
        self._tell("round.started", round=number, changed=changed)
        made = self._run_round(found, selection, is_first=number == 1)
        self._spends.append(made.spend)
        batch_id = made.batch.id if made.batch else None
        if made.batch:
            self._work_ids += [made.batch.id, *made.batch.run_ids]
        ended = f"Round {number} cost {made.spend.shown}" + (f" ({batch_id})" if batch_id else "")
        self._out.print(plain(f"{ended}. {self._total()}"), soft_wrap=True)
        self._tell(
            "round.finished",
            round=number,
            batch_id=batch_id,
            exit_code=made.code,
            spend=made.spend,
        )
        return made

    def _look(self) -> tuple[FoundSkills, list[Edit]] | None:
        """Return the edits since the last look, if there are any. Each flaw is shown once."""
        had_flaws = bool(self._flaws)
        try:
            found = self._watched.load()
            edits = self._edits.take(self._read(found))
        except Problem as problem:
            if problem.detail not in self._flaws:
                self._report(problem)
            self._flaws = {problem.detail}
            return None
        for broken in found.broken:
            if broken.detail not in self._flaws:
                self._report(Invalid("broken_skill", broken.detail))
        running = {edit.skill.path for edit in edits}
        for local in found.skills:
            for warning in local.warnings:
                if warning not in self._flaws and local.path not in running:
                    warn(self._out, warning)
        self._flaws = set(_flaws_of(found))
        if had_flaws and not (self._flaws or edits):
            self._out.print("Mended. It is as it last ran, so nothing runs.")
        return (found, edits) if edits else None

    def _read(self, found: FoundSkills) -> Reading:
        """Read the competitors too, and watch every place that anything was read from."""
        catalogs: dict[Path, Catalog] = {}
        for local, rivals in zip(found.skills, self._watched.rivals_of(found.skills), strict=True):
            catalogs[local.path] = frozenset((r.skill.name, r.skill.description) for r in rivals)
            self._places.update(_places_of(local), (rival.path for rival in rivals))
        return Reading(found, catalogs)

    def _is_output(self, path: Path, content: bytes) -> bool:
        """A report or a log among a skill's files must not start the round that writes the next."""
        if self._data_dir and path.resolve().is_relative_to(self._data_dir):
            return True
        return any(each in str(path) or each.encode() in content for each in self._work_ids)

    def _report(self, problem: Problem) -> None:
        say_problem(problem)
        self._tell("watch.problem", problem=problem_details(problem))

    def _say_waiting(self) -> None:
        self._out.print("Watching for edits. Ctrl-C stops.", style="dim")
        self._tell("watch.waiting")

    def _total(self) -> str:
        rounds = count(len(self._spends), "round")
        return f"Spent in {rounds}: {Spend.of_all(self._spends).shown}."

    def _tell(self, event_type: str, **fields: object) -> None:
        if in_json_mode():
            print_json({"type": event_type, **fields, "total_spend": Spend.of_all(self._spends)})


def _data_folder_apart_from(skills: Sequence[Path]) -> Path | None:
    """Return the server's data folder, whose changes are no edits, unless the skills are in it."""
    folder = load_settings().data_dir.resolve()
    return None if any(path.resolve().is_relative_to(folder) for path in skills) else folder


def _ignore(_warning: str) -> None:
    pass


def _flaws_of(found: FoundSkills) -> Iterator[str]:
    yield from (broken.detail for broken in found.broken)
    yield from (warning for local in found.skills for warning in local.warnings)


def _places_of(local: LocalSkill) -> Iterator[Path]:
    # A SKILL.md that is named stands for its folder.
    yield local.path.parent if type_of(local.path.name) is SkillType.SKILL else local.path
    # Not those that were only looked for: the nearest folder that exists may be a whole disk.
    yield from filter(Path.exists, local.fixtures)
    for file in local.evals:
        # A new file beside it would be found too.
        yield file.path.parent if "evals" in file.path.parent.parts else file.path
