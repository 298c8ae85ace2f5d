"""The place on disk that a stored version is compared with, and what it holds now."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from skillgrid.formats.archive import is_zip
from skillgrid.formats.paths import belongs_to_skill
from skillgrid.formats.skill import Skill, digest_of, type_of
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import SkillType
from skillgrid.local.eval_files import open_local, with_eval_files
from skillgrid.local.on_disk import project_of
from skillgrid.local.skill_folder import errors_with_path
from skillgrid.skills.schemas import Version


@dataclass(frozen=True)
class SkillPlace:
    home: Path
    main_path: str
    """Of the main file, as a version has it."""
    main_name: str
    """Of the same file on disk."""
    files: Mapping[str, bytes]
    """The skill's files that are there, by their paths in a version."""
    version: int | None = None
    """The stored version that those files are."""
    holds_other_things: bool = False
    """Whether it is no skill's folder, and yet has files that would become part of one."""

    def path_of(self, name: str) -> Path:
        return self.home / (self.main_name if name == self.main_path else name)


def read_place(
    path: Path, wanted: Skill, versions: Sequence[Version], eval_sources: Collection[str]
) -> SkillPlace:
    """Read what the path has of a skill. It may be a folder, a file, or not there yet.

    `eval_sources` are the paths of the files that the skill's suites came from.
    """
    with errors_with_path(path):
        place = _empty_place(path, wanted)
        is_archive = path.is_file() and is_zip(path.read_bytes())
        named = {name: place.path_of(name) for name in wanted.files}
        overlap = {name: file.read_bytes() for name, file in named.items() if file.is_file()}
        entries = [entry.name for entry in place.home.iterdir()] if place.home.exists() else []
    is_lone_file = place.home != path and type_of(path.name) is not SkillType.SKILL

    # Each is one way to tell which files are the skill's. The last holds if none is a version.
    readings: list[Mapping[str, bytes]] = [overlap]
    if is_archive:
        readings = [open_local(path).skill.files]
    elif is_lone_file:
        readings = [overlap]
    elif wanted.type is not SkillType.SKILL:
        # A prompt may share its folder, whose files are its own only if they were stored with it.
        with suppress(Invalid):
            readings = [*_folder_readings(place.home, overlap, eval_sources), overlap]
    elif place.main_name in entries:
        readings = list(_folder_readings(place.home, overlap, eval_sources))
    else:
        place = replace(place, holds_other_things=any(map(belongs_to_skill, entries)))
    for files in readings:
        if version := _version_of(files, versions):
            return replace(place, files=files, version=version)
    return replace(place, files=readings[-1])


def _empty_place(path: Path, wanted: Skill) -> SkillPlace:
    main = wanted.main_path
    if path.is_file() or (type_of(path.name) and not path.exists()):
        return SkillPlace(path.parent, main, path.name, {})
    names = [entry.name for entry in path.iterdir()] if path.exists() else []
    in_any_case = (name for name in names if name.casefold() == main.casefold())
    return SkillPlace(path, main, main if main in names else next(in_any_case, main), {})


def _folder_readings(
    home: Path, overlap: Mapping[str, bytes], eval_sources: Collection[str]
) -> Iterator[Mapping[str, bytes]]:
    """Yield the folder's files without its usual eval files, then without those once named too."""
    local = open_local(home)
    try:
        files = with_eval_files(local, None, None).skill.files
    except Invalid:
        # With a broken eval file, any file that the version lacks might hold answers.
        yield local.skill.files
        yield overlap
        return
    yield files
    paths = (local.path / name for name in files if name != local.skill.main_path)
    if named := [path for path in paths if _is_among(path, eval_sources)]:
        with suppress(Invalid):
            kept = with_eval_files(local, named, None).skill.files
            files = {name: data for name, data in files.items() if name in kept}
        yield {name: data for name, data in files.items() if local.path / name not in named}


def _is_among(path: Path, eval_sources: Collection[str]) -> bool:
    real = path.resolve()
    if not any(Path(source).name == real.name for source in eval_sources):
        return False
    return real.relative_to(project_of(real.parent) or real.parent).as_posix() in eval_sources


def _version_of(files: Mapping[str, bytes], versions: Sequence[Version]) -> int | None:
    # A skill with no name takes its folder's, which must not make a copy elsewhere differ.
    digests = {digest_of(files, name) for name in {version.name for version in versions}}
    return next((version.version for version in versions if version.digest in digests), None)
