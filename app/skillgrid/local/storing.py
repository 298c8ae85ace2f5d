"""Putting what is on disk on the server."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from skillgrid.client import Client
from skillgrid.eval_formats.reader import read_suite
from skillgrid.formats.skill import Skill
from skillgrid.kit.problems import Invalid
from skillgrid.local.competitors import competitors_for, load_competitors
from skillgrid.local.eval_files import EvalFile, LocalSkill
from skillgrid.local.import_entries import as_source, import_entry, suite_fields
from skillgrid.local.imports import send_imports
from skillgrid.local.on_disk import project_of
from skillgrid.skills.schemas import StoredSkill, Version
from skillgrid.suites.import_schemas import ImportedSkill
from skillgrid.suites.schemas import Suite, SuiteSummary


def store_skill(api: Client, skill: Skill, slug: str | None = None) -> StoredSkill:
    return api.post("/v1/skills", StoredSkill, {**as_source(skill), "slug": slug})


def store_all(
    api: Client,
    skills: Sequence[LocalSkill],
    *,
    keep_suites: bool = False,
    keep_current: bool = False,
) -> list[ImportedSkill]:
    """Store the skills with their eval files, and return what became of each, in order.

    With `keep_suites`, a suite that has cases stays as it is, and is returned as its file has it.
    With `keep_current`, a stored skill keeps its current version.
    """
    entries = list(map(import_entry, skills))
    return send_imports(api, entries, {"keep_suites": keep_suites, "keep_current": keep_current})


def make_current(api: Client, local: LocalSkill) -> StoredSkill | None:
    """Make these files the current version if the server has them as one, else store nothing."""
    for stored in api.items("/v1/skills", StoredSkill, slug=local.slug):
        versions = api.items(f"/v1/skills/{stored.id}/versions", Version)
        if any(version.digest == local.skill.digest for version in versions):
            return store_skill(api, local.skill, local.slug)
    return None


def store_competitors_of_each(
    api: Client, named: Sequence[str], skills: Sequence[LocalSkill], warn: Callable[[str], None]
) -> list[list[str]]:
    """Return each skill's competitors by id or slug, and read and store each only once.

    Their eval files fill only suites that are empty, so that the server knows their requests.
    """
    found = load_competitors(named, warn)
    catalogs = [competitors_for(own, found, warn) for own in skills]
    on_disk = {e.path: e for catalog in catalogs for e in catalog if isinstance(e, LocalSkill)}
    ids: dict[Path | str, str] = {each: each for each in found if isinstance(each, str)}
    imports = store_all(api, list(on_disk.values()), keep_suites=True)
    for path, imported in zip(on_disk, imports, strict=True):
        if imported.skill:
            ids[path] = imported.skill.id
        elif path in map(Path, named):
            raise Invalid(str(imported.error_code), f"{path}: {imported.error}")
        else:
            warn(f"A broken competitor is left out. {path}: {imported.error}")
    keys = ([e if isinstance(e, str) else e.path for e in catalog] for catalog in catalogs)
    return [[ids[key] for key in own if key in ids] for own in keys]


def suite_named(api: Client, skill: StoredSkill, name: str) -> SuiteSummary:
    """Return the skill's suite of this name, which is created if there is none."""
    suites = f"/v1/skills/{skill.id}/suites"
    named = (suite for suite in api.items(suites, SuiteSummary) if suite.name == name)
    return next(named, None) or api.post(suites, SuiteSummary, {"name": name})


def store_suite(api: Client, skill: StoredSkill, file: EvalFile) -> Suite:
    """Store an eval file's cases in its suite."""
    path = f"/v1/suites/{suite_named(api, skill, file.suite_name).id}"
    return api.patch(path, Suite, {**suite_fields(file), "from_file": True})


def refresh_source(api: Client, suite: Suite) -> None:
    """Store the eval file's text as it is on disk now, so that a patch will fit it."""
    project = project_of(Path.cwd())
    if project and suite.source_path and (file := project / suite.source_path).is_file():
        with suppress(Invalid):
            source = {"path": suite.source_path, "text": read_suite(file.read_bytes(), "").text}
            api.patch(f"/v1/suites/{suite.id}", Suite, {"source": source})
