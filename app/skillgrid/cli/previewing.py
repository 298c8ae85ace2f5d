"""The steps of `skillgrid preview`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import typer

from skillgrid.attempts.preview_schemas import Preview
from skillgrid.cli.session import open_session
from skillgrid.cli.terminal import console, print_all, warn
from skillgrid.cli.views.previews import preview_text, program_preview_text
from skillgrid.client import Client
from skillgrid.formats.skill import Skill
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import ProgramName
from skillgrid.kit.text import listed
from skillgrid.local.eval_files import load_skill
from skillgrid.local.skills_to_preview import (
    SourceReader,
    installed_commands,
    installed_skills,
    skills_at,
)
from skillgrid.local.storing import as_source, find_competitors

_MOST_COMMANDS_NAMED = 10

_Warn = Callable[[str], None]
_Sources = tuple[list[Any], list[Any]]
"""The skills that are asked about and their competitors, as a request has them."""


@dataclass(frozen=True)
class Asked:
    skills: Sequence[Path]
    competitors: Sequence[str]
    installed: bool
    run_id: str | None
    model: str | None

    @property
    def stored_competitors(self) -> list[str]:
        return [each for each in self.competitors if not Path(each).exists()]

    @property
    def competitors_on_disk(self) -> list[Path]:
        paths = (Path(each) for each in self.competitors if Path(each).exists())
        return [skill for path in paths for skill in skills_at(path)]


def preview_programs(
    server: str | None, asked: Asked, programs: Sequence[ProgramName], *, as_json: bool
) -> None:
    out = console(stderr=as_json)
    warn_once = cache(partial(warn, out))
    # Before a server is started, so that a wrong path is refused at once.
    on_disk = {} if asked.run_id else {p: _for_program(asked, p, warn_once) for p in programs}
    with open_session(server) as session:
        for program in dict.fromkeys(programs):
            skills, others = (
                _of_run(session.api, asked.run_id) if asked.run_id else on_disk[program]
            )
            body = {"program": program, "model": asked.model}
            found = session.api.create_program_preview(
                body | {"skills": skills, "competitors": others}
            )
            if as_json:
                typer.echo(found.model_dump_json())
            else:
                print_all(out, program_preview_text(found))


def preview_imitations(
    server: str | None, asked: Asked, context_tokens: int | None, *, as_json: bool
) -> None:
    out = console(stderr=as_json)
    on_disk = ([], []) if asked.run_id else _for_imitations(asked, partial(warn, out))
    with open_session(server) as session:
        [skill], others = _of_run(session.api, asked.run_id) if asked.run_id else on_disk
        body = {"skill": skill, "competitors": others, "context_tokens": context_tokens}
        if asked.model:
            body["model"] = asked.model
        found = session.api.post("/v1/previews", Preview, body)
    if as_json:
        typer.echo(found.model_dump_json())
    else:
        print_all(out, preview_text(found.clients))


def _of_run(api: Client, run_id: str) -> _Sources:
    run = api.get_run(run_id)
    others = [{"id": each.skill_id, "version": each.version} for each in run.competitors]
    return [{"id": run.skill_id, "version": run.version}], others


def _for_program(asked: Asked, program: ProgramName, warn_of: _Warn) -> _Sources:
    reader = SourceReader(warn_of)
    own = reader.read([skill for path in asked.skills for skill in skills_at(path)])
    others = [*reader.read(asked.competitors_on_disk), *asked.stored_competitors]
    if asked.installed:
        found = installed_skills(program)
        if not found:
            warn_of(f"No skill is installed for {program}, in this project or in your home.")
        if commands := installed_commands(program):
            warn_of(
                f"Your commands are left out, and also take room in {program}'s catalog:"
                f" {listed(commands, _MOST_COMMANDS_NAMED)}."
            )
        (others if own else own).extend(reader.read(found, skip_unreadable=True))
    if not own:
        raise Invalid("invalid_request", "Name a skill's folder.")
    return own, others


def _for_imitations(asked: Asked, warn_of: _Warn) -> _Sources:
    if len(asked.skills) > 1 or len(found := skills_at(asked.skills[0])) > 1:
        detail = "The imitations preview one skill. Name the others with --competitor, or pass"
        raise Invalid("invalid_request", f"{detail} --program.")
    own = load_skill(found[0])
    named = [*map(str, asked.competitors_on_disk), *asked.stored_competitors]
    others = find_competitors(named, own, warn_of)
    return [_as_given(own.skill)], [e if isinstance(e, str) else _as_given(e) for e in others]


def _as_given(skill: Skill) -> Any:
    """Return a request's source, with the main file under the name that it has on disk."""
    return as_source(replace(skill, files=skill.given_files))
