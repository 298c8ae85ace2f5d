"""The steps of `skillgrid preview`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from rich.console import Console

from skillgrid.attempts.preview_schemas import Preview
from skillgrid.cli.json_mode import print_reply
from skillgrid.cli.session import open_session
from skillgrid.cli.terminal import console, print_all, warn
from skillgrid.cli.views.folders import warn_of_broken
from skillgrid.cli.views.previews import catalog_preview_text, preview_text, program_preview_text
from skillgrid.client import Client
from skillgrid.formats.paths import is_read_for_catalog
from skillgrid.formats.skill import Skill
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import ProgramName
from skillgrid.kit.text import listed
from skillgrid.local.competitors import competitors_for, load_competitors
from skillgrid.local.discovery import load_skills
from skillgrid.local.eval_files import LocalSkill
from skillgrid.local.import_entries import as_source
from skillgrid.local.skills_to_preview import (
    SourceReader,
    installed_commands,
    installed_skills,
)
from skillgrid.skills.preview_schemas import MOST_SKILLS, CatalogPreview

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
        return [Path(each) for each in self.competitors if Path(each).exists()]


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
                print_reply(found)
            else:
                print_all(out, program_preview_text(found))


def preview_imitations(
    server: str | None, asked: Asked, context_tokens: int | None, *, as_json: bool
) -> None:
    out = console(stderr=as_json)
    own = [] if asked.run_id else _own_skills(out, asked.skills)
    on_disk = _for_imitations(own, asked, partial(warn, out))
    found: Preview | CatalogPreview
    with open_session(server) as session:
        skills, others = _of_run(session.api, asked.run_id) if asked.run_id else on_disk
        body: dict[str, Any] = {"competitors": others, "context_tokens": context_tokens}
        if asked.model:
            body["model"] = asked.model
        if len(skills) == 1:
            found = session.api.post("/v1/previews", Preview, body | {"skill": skills[0]})
        else:
            body["skills"] = skills
            found = session.api.post("/v1/catalog-previews", CatalogPreview, body)
    if as_json:
        print_reply(found)
    elif isinstance(found, Preview):
        print_all(out, preview_text(found.clients))
    else:
        print_all(out, catalog_preview_text(found, [local.slug for local in own]))


def _of_run(api: Client, run_id: str) -> _Sources:
    run = api.get_run(run_id)
    others = [{"id": each.skill_id, "version": each.version} for each in run.competitors]
    return [{"id": run.skill_id, "version": run.version}], others


def _for_program(asked: Asked, program: ProgramName, warn_of: _Warn) -> _Sources:
    reader = SourceReader(warn_of)
    own = reader.read_at(asked.skills)
    others = [*reader.read_at(asked.competitors_on_disk), *asked.stored_competitors]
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


def _own_skills(out: Console, paths: Sequence[Path]) -> list[LocalSkill]:
    found = load_skills(paths, needs_evals=False)
    warn_of_broken(out, found)
    if not (own := found.in_catalog):
        raise Invalid("skill_file_missing", "There is no sound skill for a catalog to list.")
    if len(own) > MOST_SKILLS:
        raise Invalid("too_many_skills", f"There are over {MOST_SKILLS} skills. Name fewer.")
    return own


def _for_imitations(own: Sequence[LocalSkill], asked: Asked, warn_of: _Warn) -> _Sources:
    named = load_competitors(asked.competitors, warn_of)
    if len(own) == 1:
        sources = [_as_given(own[0].skill)]
        others = competitors_for(own[0], named, warn_of)
    else:
        sources = [_for_catalog(local.skill) for local in own]
        digests = {local.skill.digest for local in own}
        others = [
            each for each in named if isinstance(each, str) or each.skill.digest not in digests
        ]
    return sources, [each if isinstance(each, str) else _for_catalog(each.skill) for each in others]


def _as_given(skill: Skill) -> Any:
    """Return a request's source, with the main file under the name that it has on disk."""
    return as_source(replace(skill, files=skill.given_files))


def _for_catalog(skill: Skill) -> Any:
    """Return a source with only what a catalog is made from, so that many fit a request."""
    files = {
        path: data
        for path, data in skill.given_files.items()
        if path == skill.given_path or is_read_for_catalog(path)
    }
    return as_source(replace(skill, files=files))
