"""An eval file in a zip, with its fixtures and overlays."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePosixPath

from skillgrid.eval_formats.fixture_sources import MemoryFixtures
from skillgrid.eval_formats.reader import SuiteFile, read_suite
from skillgrid.eval_formats.registry import SUFFIXES
from skillgrid.formats.archive import unpack_all
from skillgrid.formats.paths import is_hidden
from skillgrid.kit.problems import Invalid

_MOST_TRIED = 20


def read_zipped_suite(
    data: bytes, skill_name: str, skill_files: Mapping[str, bytes], named: str | None
) -> SuiteFile:
    files = unpack_all(data)
    if "[Content_Types].xml" in files:
        raise Invalid("not_a_suite", "It is a workbook. Save the sheet as CSV.")
    suites: dict[str, SuiteFile] = {}
    for path in _candidates(files, named):
        try:
            suites[path] = read_suite(
                files[path], skill_name, MemoryFixtures({**skill_files, **files}, path)
            )
        except Invalid as problem:
            if named or (problem.code == "unreadable_suite" and not suites):
                raise Invalid(problem.code, f"{path}: {problem.detail}") from None
    if not suites:
        raise Invalid("not_a_suite", f"The zip has no eval file{f' {named!r}' if named else ''}.")
    (path, suite), *others = suites.items()
    passed_over = [
        f"{path} was imported. For {other}, import again with ?file=." for other, _ in others
    ]
    return replace(suite, warnings=suite.warnings + passed_over)


def _candidates(files: Mapping[str, bytes], named: str | None) -> list[str]:
    paths = [PurePosixPath(path) for path in files if not is_hidden(path.rpartition("evals/")[2])]
    if named:
        return sorted((str(p) for p in paths if f"/{p}".endswith(f"/{named}")), key=len)[:1]
    paths = [
        p
        for p in paths
        if p.suffix.casefold() in SUFFIXES and not {"setup", "files"} & set(p.parts)
    ]
    paths = [path for path in paths if "evals" in path.parts] or paths
    paths.sort(key=lambda path: (path.stem != "evals", len(path.parts), path.suffix == ".md", path))
    return [str(path) for path in paths[:_MOST_TRIED]]
