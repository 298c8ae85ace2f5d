"""The place on disk that a stored version is compared with, and what it holds now."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from skillgrid.formats.archive import is_zip
from skillgrid.formats.paths import belongs_to_skill
from skillgrid.formats.skill import Skill, digest_of, type_of
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import SkillType
from skillgrid.local.eval_files import LocalSkill, open_local, with_eval_files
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
    eval_files: Collection[str] = ()
    """Those of `files` that suites came from. A version may hold them, but none is removed."""

    def path_of(self, name: str) -> Path:
        return self.home / (self.main_name if name == self.main_path else name)

    def files_after(self, wanted: Mapping[str, bytes]) -> dict[str, bytes]:
        """Return what `files` would be once the wanted ones are written."""
        return {name: self.files[name] for name in self.eval_files} | dict(wanted)


@dataclass(frozen=True)
class _Contents:
    own: Mapping[str, bytes]
    """The files that are the skill's even if no version has them."""
    folder: Mapping[str, bytes] = field(default_factory=dict)
    """What a command stores of its folder."""
    folder_without_suites: Mapping[str, bytes] = field(default_factory=dict)
    """What a command stores of it when --suite names the eval files that lie there."""


def read_place(
    path: Path, wanted: Skill, versions: Sequence[Version], eval_sources: Collection[str]
) -> SkillPlace:
    """Read what the path has of a skill. It may be a folder, a file, or not there yet.

    `eval_sources` are the paths of the files that the skill's suites came from.
    """
    with errors_with_path(path):
        place = _empty_place(path, wanted)
    contents = _read_contents(path, place, wanted, eval_sources)
    version, files = _which_version(contents, versions) or (None, contents.own)
    eval_files = files_of_suites(place, files, eval_sources)
    # What an eval file takes in, such as its tasks, is as much the author's as the file itself.
    eval_files |= files.keys() & (contents.folder.keys() - contents.folder_without_suites.keys())
    return replace(place, files=files, version=version, eval_files=eval_files)


def files_of_suites(
    place: SkillPlace, names: Iterable[str], eval_sources: Collection[str]
) -> set[str]:
    """Return the names of those files that are a suite's source, or lie in a folder that is."""
    return {
        name
        for name in names
        if name != place.main_path and _sources_of(place.home, name, eval_sources)
    }


def _which_version(
    contents: _Contents, versions: Sequence[Version]
) -> tuple[int, Mapping[str, bytes]] | None:
    """Return the stored version that is there, with its files."""
    for files in (contents.folder, contents.folder_without_suites, contents.own):
        # A skill with no name takes its folder's, which must not make a copy elsewhere differ.
        digests = {digest_of(files, name) for name in {version.name for version in versions}}
        for version in versions:
            if version.digest in digests:
                return version.version, files
    return None


def _empty_place(path: Path, wanted: Skill) -> SkillPlace:
    main = wanted.main_path
    if path.is_file() or (type_of(path.name) and not path.exists()):
        return SkillPlace(path.parent, main, path.name, {})
    names = [entry.name for entry in path.iterdir()] if path.exists() else []
    in_any_case = (name for name in names if name.casefold() == main.casefold())
    main_name = main if main in names else next(in_any_case, main)
    lacks_skill = wanted.type is SkillType.SKILL and main_name not in names
    holds_other_things = lacks_skill and any(map(belongs_to_skill, names))
    return SkillPlace(path, main, main_name, {}, holds_other_things=holds_other_things)


def _read_contents(
    path: Path, place: SkillPlace, wanted: Skill, eval_sources: Collection[str]
) -> _Contents:
    with errors_with_path(path):
        is_archive = path.is_file() and is_zip(path.read_bytes())
        named = {name: place.path_of(name) for name in wanted.files}
        overlap = {name: file.read_bytes() for name, file in named.items() if file.is_file()}
    if is_archive:
        return _Contents(open_local(path).skill.files)
    is_lone_file = place.home != path and type_of(path.name) is not SkillType.SKILL
    if is_lone_file or (wanted.type is SkillType.SKILL and place.main_path not in overlap):
        return _Contents(overlap)

    try:
        local = open_local(place.home)
    except Invalid as problem:
        if wanted.type is SkillType.SKILL and problem.code == "symbolic_link":
            raise
        # A pull is one way to mend a skill that cannot be read.
        return _Contents(overlap)
    try:
        folder = with_eval_files(local, None, None).skill.files
    except Invalid:
        # With a broken eval file, any file that the version lacks might hold answers.
        folder = local.skill.files
        return _Contents(overlap, folder, _without_suites(local, folder, eval_sources))
    without_suites = _without_suites(local, folder, eval_sources)
    # A prompt may share its folder, whose files are its own only if they were stored with it.
    own = without_suites if wanted.type is SkillType.SKILL else overlap
    return _Contents(own, folder, without_suites)


def _without_suites(
    local: LocalSkill, files: Mapping[str, bytes], eval_sources: Collection[str]
) -> Mapping[str, bytes]:
    others = files.keys() - {local.skill.main_path}
    named = {path for name in others for path in _sources_of(local.path, name, eval_sources)}
    if not named:
        return files
    with suppress(Invalid):
        kept = with_eval_files(local, sorted(named), None).skill.files
        files = {name: data for name, data in files.items() if name in kept}
    return {name: data for name, data in files.items() if local.path / name not in named}


def _sources_of(home: Path, name: str, eval_sources: Collection[str]) -> list[Path]:
    """Return the file if a suite came from it, and each folder around it that one came from."""
    paths = (home / part for part in (Path(name), *Path(name).parents[:-1]))
    return [path for path in paths if _is_among(path, eval_sources)]


def _is_among(path: Path, eval_sources: Collection[str]) -> bool:
    real = path.resolve()
    if not any(Path(source).name == real.name for source in eval_sources):
        return False
    return real.relative_to(project_of(real.parent) or real.parent).as_posix() in eval_sources
