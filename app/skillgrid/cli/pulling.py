"""The steps that bring a stored version to the user's disk, or compare the two."""

import shlex
from pathlib import Path

from skillgrid.client import Client
from skillgrid.formats.diff import diff_files
from skillgrid.kit.problems import Conflict, Invalid, NotFound
from skillgrid.kit.schema import Output
from skillgrid.local.discovery import load_skills
from skillgrid.local.skill_folder import errors_with_path, main_file_of
from skillgrid.local.skill_place import SkillPlace
from skillgrid.local.versions import (
    Download,
    download_version,
    find_one_skill,
    list_versions,
    place_for,
)
from skillgrid.local.writing import make_changes, plan_changes
from skillgrid.skills.schemas import StoredSkill


class Pull(Output):
    skill_id: str
    slug: str
    version: int
    newest_version: int
    path: str
    dry_run: bool
    disk_version: int | None = None
    """The version that was there, if it was one."""
    diff: str = ""
    written: list[str] = []
    removed: list[str] = []
    warnings: list[str] = []


class SkillDiff(Output):
    skill_id: str
    slug: str
    path: str | None = None
    """What was compared on disk, in place of `base`."""
    base: int | None = None
    head: int
    newest_version: int
    diff: str


def find_skill_to_pull(api: Client, named: str) -> tuple[StoredSkill, Path | None]:
    try:
        return find_one_skill(api, named)
    except (NotFound, Invalid) as problem:
        is_ambiguous = problem.code == "invalid_request"
        if is_ambiguous or not Path(named).exists():
            raise
        # Broken frontmatter can hide which skill a folder holds.
        command = shlex.join(["skillgrid", "pull", "NAME", named, "--force"])
        hint = f"To write a stored skill over what is there, name both: {command}"
        raise Invalid(problem.code, f"{problem.detail} {hint}") from None


def pull_files(api: Client, download: Download, path: Path, *, force: bool, dry_run: bool) -> Pull:
    place = place_for(api, download, path)
    if path.is_file():
        main_file_of(path)  # Refuses a zip.
    changes = plan_changes(place, download.skill.files)
    has_changes = bool(changes.written or changes.removed)

    objection = None
    if place.holds_other_things:
        objection = f"{path} is not empty, and holds no skill. To write there, pass --force."
    elif has_changes and place.files and place.version is None:
        objection = (
            f"{path} has changes that no stored version has. To see what would be lost, pass"
            " --dry-run, and to lose it, --force."
        )
    warnings = []
    if objection and not force:
        if not dry_run:
            raise Conflict("skill_changed", f"{objection} Nothing was written.")
        warnings.append(f"{path} is not a stored version, so writing there takes --force.")
    if has_changes and not dry_run:
        make_changes(changes)
        if not _holds(api, download, path):
            warnings.append(
                f"{path} still differs from version {download.version}, by a symbolic link or by"
                " files that were left alone."
            )
    return _pull_of(download, path, dry_run).model_copy(
        update={
            "disk_version": place.version,
            "diff": _diff_to(download, place),
            "written": list(map(str, changes.written)),
            "removed": list(map(str, changes.removed)),
            "warnings": warnings,
        }
    )


def _diff_to(download: Download, place: SkillPlace) -> str:
    return diff_files(place.files, place.files_after(download.skill.files))


def _holds(api: Client, download: Download, path: Path) -> bool:
    try:
        return place_for(api, download, path).version == download.version
    except Invalid:
        return False


def pull_zip(download: Download, file: Path, *, force: bool, dry_run: bool) -> Pull:
    with errors_with_path(file):
        if file.is_symlink():
            raise Invalid("not_writable", "It is a symbolic link. Name another file.")
        if file.exists() and not force:
            raise Invalid("not_writable", "The file exists. To replace it, pass --force.")
        if not dry_run:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(download.archive)
    return _pull_of(download, file, dry_run).model_copy(update={"written": [str(file)]})


def _pull_of(download: Download, path: Path, dry_run: bool) -> Pull:
    return Pull(
        skill_id=download.stored.id,
        slug=download.stored.slug,
        version=download.version,
        newest_version=download.versions[0].version,
        path=str(path),
        dry_run=dry_run,
    )


def diff_skill(api: Client, named: str, base: int | None, head: int | None) -> SkillDiff:
    """Compare two versions, or with no `base` the named path and a version."""
    stored, path = find_one_skill(api, named)
    if path is None and base is None and Path(named).exists():
        _check_readable(Path(named))
    if path and base is None:
        download = download_version(api, stored, head)
        return SkillDiff(
            skill_id=stored.id,
            slug=stored.slug,
            path=str(path),
            head=download.version,
            newest_version=download.versions[0].version,
            diff=_diff_to(download, place_for(api, download, path)),
        )
    return SkillDiff(
        skill_id=stored.id,
        slug=stored.slug,
        newest_version=list_versions(api, stored)[0].version,
        **dict(api.diff_versions(stored.id, base=base, head=head)),
    )


def _check_readable(path: Path) -> None:
    """Refuse a path that cannot be loaded, as a diff of two versions would pass for its own."""
    try:
        flaws = [broken.detail for broken in load_skills([path], needs_evals=False).broken]
    except Invalid as problem:
        flaws = [problem.detail]
    if flaws:
        raise Invalid("unreadable_file", f"{flaws[0]} To compare stored versions, pass --base.")
