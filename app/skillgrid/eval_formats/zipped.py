"""An eval file in a zip, with its fixtures, overlays and parts."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from pathlib import PurePosixPath

from skillgrid.eval_formats.case_folders import FOLDERS_OF_CASE_FILES, case_folders
from skillgrid.eval_formats.eval_format import DOCUMENT_SUFFIXES
from skillgrid.eval_formats.fixture_sources import MemoryFixtures
from skillgrid.eval_formats.reader import SuiteFile, joined, read_suite
from skillgrid.eval_formats.registry import SUFFIXES
from skillgrid.formats.archive import check_growth_of_cases, unpack_all
from skillgrid.formats.paths import is_hidden
from skillgrid.kit.problems import Invalid
from skillgrid.kit.text import listed

_MOST_TRIED = 20
_READ_FIRST = ("evals", "eval", "promptfooconfig")


def read_zipped_suite(
    data: bytes,
    skill_name: str,
    skill_files: Mapping[str, bytes],
    named: str | None,
    field_map: Mapping[str, str],
) -> SuiteFile:
    files = unpack_all(data)
    if "[Content_Types].xml" in files:
        raise Invalid("not_a_suite", "It is a workbook. Save the sheet as CSV.")
    all_files = {**skill_files, **files}
    parts: list[str] = []

    def read(path: str) -> SuiteFile:
        try:
            check_growth_of_cases(len(files[path]), len(data), "unreadable_suite")
            source = MemoryFixtures(all_files, path, parts)
            return read_suite(files[path], skill_name, source, field_map)
        except Invalid as problem:
            raise Invalid(problem.code, f"{path}: {problem.detail}") from None

    first: SuiteFile | None = None
    names, others = [], []
    for name, members in _candidates(files, named or None).items():
        paths = [path for path in members if path not in parts]
        if not paths:
            continue
        try:
            suite = joined(map(read, paths)) if paths[1:] else read(paths[0])
        except Invalid as problem:
            is_broken = problem.code not in ("not_a_suite", "not_text")
            if named or (is_broken and not first):
                raise
            if is_broken:
                others.append(f"It was not imported: {problem.detail}")
        else:
            first = first or suite
            names.append(name)
    if not first:
        raise Invalid("not_a_suite", f"The zip has no eval file{f' {named!r}' if named else ''}.")
    if rest := names[1:]:
        others.append(
            f"Only {names[0]} was imported, and not {listed(rest, _MOST_TRIED)}. Run the zip as a"
            " folder to have them all, or import again and name the file."
        )
    return replace(first, warnings=first.warnings + others)


def _candidates(files: Mapping[str, bytes], named: str | None) -> dict[str, list[str]]:
    """Return the files to read for each suite: by its path, or by the format of its folders."""
    visible = [path for path in files if not is_hidden(path.rpartition("evals/")[2])]
    sets = case_folders(visible)
    in_sets = {PurePosixPath(main).parent for mains in sets.values() for main in mains}
    paths = [
        path
        for path in map(PurePosixPath, visible)
        if path.suffix.casefold() in SUFFIXES and not {"setup", "files"} & set(path.parts)
        if in_sets.isdisjoint(path.parents)
    ]
    paths = [p for p in paths if "evals" in p.parts or p.stem in _READ_FIRST] or paths
    paths.sort(
        key=lambda p: (
            p.stem != "evals",
            p.stem not in _READ_FIRST,
            len(p.parts),
            p.suffix == ".md",
            p,
        )
    )
    suites = defaultdict(list)
    for path in paths:
        is_a_case = path.parent.name in FOLDERS_OF_CASE_FILES and path.stem not in _READ_FIRST
        is_joined = is_a_case and path.suffix in DOCUMENT_SUFFIXES
        suites[f"{path.parent}/" if is_joined else str(path)].append(str(path))
    if named is None:
        return dict(islice(suites.items(), _MOST_TRIED)) | sets
    every_suite = {path: [path] for path in visible} | suites | sets
    matching = sorted((name for name in every_suite if f"/{name}".endswith(f"/{named}")), key=len)
    return {name: every_suite[name] for name in matching[:1]}
