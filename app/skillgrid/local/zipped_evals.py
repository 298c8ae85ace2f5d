"""The eval files inside a zipped skill, read as they would be once it is unpacked."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from skillgrid.formats.archive import is_zip
from skillgrid.kit.problems import Invalid
from skillgrid.local.ceiling import below_ceiling, ceiling_at
from skillgrid.local.eval_files import LocalSkill, load_skill
from skillgrid.local.skill_folder import errors_with_path
from skillgrid.local.unpacking import tree_of_zip, write_tree
from skillgrid.local.walking import FolderSearch


def with_zipped_evals(local: LocalSkill, field_map: Mapping[str, str] | None) -> LocalSkill:
    """Return the skill with the eval files in its zip, if it is one and has none beside it."""
    if local.evals or not local.path.is_file():
        return local
    with errors_with_path(local.path):
        data = local.path.read_bytes()
    if not is_zip(data):
        return local
    with TemporaryDirectory() as temporary:
        scratch = Path(temporary, "upload").resolve()
        with errors_with_path(local.path):
            top = write_tree(tree_of_zip(data), scratch, local.path.stem).top
        try:
            with ceiling_at(scratch):
                return _with_evals_under(top, local, field_map)
        except Invalid as problem:
            detail = problem.detail.replace(str(scratch), str(local.path))
            raise Invalid(problem.code, detail) from None


def _with_evals_under(
    top: Path, local: LocalSkill, field_map: Mapping[str, str] | None
) -> LocalSkill:
    def in_zip(path: Path) -> Path:
        return local.path / below_ceiling(path)

    found = FolderSearch(top).run()
    unpacked = load_skill(found[0], None, field_map) if found else None
    if unpacked is None or not unpacked.evals:
        return local
    return replace(
        local,
        skill=unpacked.skill,
        evals=[replace(file, path=in_zip(file.path)) for file in unpacked.evals],
        file_warnings=[(in_zip(path), warning) for path, warning in unpacked.file_warnings],
    )
