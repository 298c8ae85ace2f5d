"""Skills as zip files, which is also what a .skill file is."""

import stat
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from skillgrid.formats.paths import is_hidden, is_private, relative_path
from skillgrid.formats.skill import type_of
from skillgrid.kit.problems import Invalid

LARGEST_SKILL_BYTES = 50 * 1024 * 1024
MOST_FILES = 2000
_ENCRYPTED = 0x1
# A zip can be a thousandth of its files' size, and reading them takes several times that size.
_MOST_GROWTH = 30
_ALWAYS_ALLOWED_BYTES = 8 * 2**20
_ALWAYS_ALLOWED_MARKDOWN_BYTES = 4 * 2**20
_ALWAYS_ALLOWED_EVAL_FILE_BYTES = 2 * 2**20


@dataclass(frozen=True)
class Folder:
    name: str | None
    files: dict[str, bytes]


def is_zip(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def check_size(files: int, size_bytes: int) -> None:
    if files > MOST_FILES or size_bytes > LARGEST_SKILL_BYTES:
        raise Invalid(
            "skill_too_large",
            f"The skill has over {MOST_FILES:,} files, or unpacks to over"
            f" {LARGEST_SKILL_BYTES // 2**20} MiB. Leave out what the model does not read.",
        )


def check_growth(members: Collection[ZipInfo], zip_bytes: int, code: str) -> None:
    """Refuse a small zip whose files would take far more memory than its size suggests."""
    markdown = [each for each in members if each.filename.casefold().endswith(".md")]
    for what, files, allowed_bytes in [
        ("files", members, _ALWAYS_ALLOWED_BYTES),
        ("Markdown", markdown, _ALWAYS_ALLOWED_MARKDOWN_BYTES),
    ]:
        _check_growth(what, sum(file.file_size for file in files), allowed_bytes, zip_bytes, code)


def check_growth_of_cases(eval_file_bytes: int, zip_bytes: int, code: str) -> None:
    """Refuse an eval file likewise, and sooner: reading one can take 40 times its size."""
    _check_growth("cases", eval_file_bytes, _ALWAYS_ALLOWED_EVAL_FILE_BYTES, zip_bytes, code)


def _check_growth(
    what: str, size_bytes: int, allowed_bytes: int, zip_bytes: int, code: str
) -> None:
    if size_bytes > max(allowed_bytes, _MOST_GROWTH * zip_bytes):
        raise Invalid(
            code,
            f"The zip unpacks to over {allowed_bytes // 2**20} MiB of {what}, which is over"
            f" {_MOST_GROWTH} times its own size. Leave out what the model does not read.",
        )


def unpack(data: bytes) -> Folder:
    """Return the skill's own folder, wherever the archive has it."""
    with opened(data) as (archive, members):
        root = _skill_root(members)
        inside = {p.removeprefix(root): m for p, m in members.items() if p.startswith(root)}
        files = _read_all(archive, {p: m for p, m in inside.items() if not is_hidden(p)}, len(data))
    return Folder(root.rstrip("/").rpartition("/")[2] or None, files)


def unpack_all(data: bytes) -> dict[str, bytes]:
    """Return every file of the archive that is not private."""
    with opened(data) as (archive, members):
        return _read_all(
            archive, {p: m for p, m in members.items() if not is_private(p)}, len(data)
        )


@contextmanager
def opened(data: bytes) -> Iterator[tuple[ZipFile, dict[str, ZipInfo]]]:
    """Open a zip in memory, with its files by path. Raises Invalid if it cannot be read."""
    try:
        with _zip_file(data) as archive:
            yield archive, _members(archive)
    except (
        BadZipFile,
        zlib.error,
        EOFError,
        NotImplementedError,
        ValueError,
        OverflowError,
    ) as error:
        raise Invalid("unreadable_zip", f"The zip cannot be read: {error}.") from None


def _zip_file(data: bytes) -> ZipFile:
    try:
        # macOS writes names in UTF-8 without saying so.
        return ZipFile(BytesIO(data), metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return ZipFile(BytesIO(data))


def _read_all(archive: ZipFile, members: Mapping[str, ZipInfo], zip_bytes: int) -> dict[str, bytes]:
    check_size(len(members), sum(member.file_size for member in members.values()))
    check_growth(members.values(), zip_bytes, "skill_too_large")
    return {path: read_member(archive, member) for path, member in members.items()}


def pack(folder_name: str, files: Mapping[str, bytes]) -> bytes:
    packed = BytesIO()
    with ZipFile(packed, "w") as archive:
        for path, data in sorted(files.items()):
            member = ZipInfo(f"{folder_name}/{path}")
            mode = 0o755 if data.startswith(b"#!") else 0o644
            member.external_attr = (stat.S_IFREG | mode) << 16
            archive.writestr(member, data, ZIP_DEFLATED)
    return packed.getvalue()


def _members(archive: ZipFile) -> dict[str, ZipInfo]:
    members: dict[str, ZipInfo] = {}
    for member in archive.infolist():
        if not member.filename.endswith(("/", "\\")):
            if (path := relative_path(member.filename)) in members:
                raise ValueError(f"it holds {path!r} twice")
            members[path] = member
    return members


def _skill_root(members: Mapping[str, ZipInfo]) -> str:
    split = (path.rpartition("/") for path in members if not path.startswith("__MACOSX/"))
    roots = {folder + slash for folder, slash, name in split if type_of(name) and name[0] != "."}
    top = min(roots, key=len, default="")
    if others := sorted(root for root in roots if not root.startswith(top)):
        raise ValueError(f"it holds several skills, such as {top!r} and {others[0]!r}: send one")
    return top


def is_link(member: ZipInfo) -> bool:
    return stat.S_ISLNK(member.external_attr >> 16)


def read_member(archive: ZipFile, member: ZipInfo) -> bytes:
    if is_link(member):
        raise ValueError(f"{member.filename!r} is a symbolic link: put the file in its place")
    # Other methods cannot be stopped partway, so a false size would get past the check.
    if member.flag_bits & _ENCRYPTED or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise ValueError(f"{member.filename!r} is encrypted, or not compressed with deflate")
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)
