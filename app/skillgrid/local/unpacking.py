"""Writing a zip or an upload to an empty folder: plain files only, and none that holds a secret."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from skillgrid.formats.archive import check_growth, is_link, opened, read_member
from skillgrid.formats.paths import is_private
from skillgrid.kit.problems import Invalid
from skillgrid.kit.text import listed

UNREAD_FOLDERS = (".git", ".venv", "__MACOSX", "__pycache__", "node_modules")
MOST_PATHS = 50_000
_LARGEST_FOLDER_BYTES = 100 * 2**20
_MOST_NAMED = 5


@dataclass(frozen=True)
class Tree:
    """What an upload has, by path."""

    files: Mapping[str, bytes]
    unsent: Mapping[str, str] = field(default_factory=dict)
    """The files that are only listed, each with its path as the sender wrote it."""
    repositories: frozenset[PurePosixPath] = frozenset()
    """The folders that have a `.git`, which bounds the search for eval files and fixtures."""
    warnings: list[str] = field(default_factory=list)


def tree_of_zip(data: bytes) -> Tree:
    with opened(data) as (archive, members):
        wanted = {path: member for path, member in members.items() if may_be_read(path)}
        links = [path for path, member in wanted.items() if is_link(member)]
        plain = {path: member for path, member in wanted.items() if not is_link(member)}
        if sum(member.file_size for member in plain.values()) > _LARGEST_FOLDER_BYTES:
            raise _too_large(f"unpacks to over {_LARGEST_FOLDER_BYTES // 2**20} MiB")
        check_growth(plain.values(), len(data), "folder_too_large")
        files = {path: read_member(archive, member) for path, member in plain.items()}
    warnings = passed_over(links, "they are symbolic links")
    return Tree(files, repositories=repositories_among(members), warnings=warnings)


@dataclass(frozen=True)
class WrittenFolder:
    top: Path
    stand_ins: Mapping[Path, str]
    """The empty files that stand for the unsent ones, each with the sender's path."""


def write_tree(tree: Tree, scratch: Path, default_name: str) -> WrittenFolder:
    """Write the tree as one folder in `scratch`: its own top folder, or else one of that name."""
    files = dict.fromkeys(tree.unsent, b"") | dict(tree.files)
    if not files:
        raise Invalid("skill_file_missing", "The folder is empty.")
    markers = [repository / ".git" for repository in tree.repositories]
    paths = [*map(PurePosixPath, files), *markers]
    folders = _folders_of(paths)
    own_name = _only_top_folder(paths)
    base = scratch if own_name else scratch / default_name
    try:
        for folder in sorted({*folders, *markers}):
            (base / folder).mkdir(parents=True, exist_ok=True)
        for path, data in files.items():
            (base / path).write_bytes(data)
    except OSError as error:
        detail = f"{error.filename} cannot be unpacked: {error.strerror}."
        raise Invalid("unreadable_file", detail) from None
    stand_ins = {base / path: written for path, written in tree.unsent.items()}
    return WrittenFolder(scratch / (own_name or default_name), stand_ins)


def may_be_read(path: str) -> bool:
    return not is_private(path) and set(path.split("/")).isdisjoint(UNREAD_FOLDERS)


def repositories_among(paths: Iterable[str]) -> frozenset[PurePosixPath]:
    split = (path.split("/") for path in paths)
    tops = {"/".join(parts[: parts.index(".git")]) for parts in split if ".git" in parts}
    return frozenset(map(PurePosixPath, filter(may_be_read, tops)))


def _folders_of(paths: list[PurePosixPath]) -> set[PurePosixPath]:
    folders: set[PurePosixPath] = set()
    for path in paths:
        folders.update(path.parents)
        if max(len(paths), len(folders)) > MOST_PATHS:
            raise _too_large(f"has over {MOST_PATHS:,} files or folders")
    return folders


def _only_top_folder(paths: list[PurePosixPath]) -> str | None:
    tops = {path.parts[0] if path.parts[1:] else None for path in paths}
    return tops.pop() if len(tops) == 1 else None


def passed_over(paths: list[str], cause: str) -> list[str]:
    return [f"These are passed over, as {cause}: {listed(paths, _MOST_NAMED)}."] if paths else []


def _too_large(flaw: str) -> Invalid:
    return Invalid("folder_too_large", f"The folder {flaw}. Pick one nearer to the skills.")
