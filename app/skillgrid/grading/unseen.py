"""Which expectations rest on a file that the judge could not be shown."""

import re
from collections.abc import Sequence
from posixpath import basename, splitext

from skillgrid.documents.document import Kind, kind_of
from skillgrid.grading.shown_files import JudgedFile, ShownFile
from skillgrid.kit.text import words_of
from skillgrid.llm.faults import Fault, FaultCause

_WORDS_FOR = {
    Kind.SPREADSHEET: "spreadsheet|workbook|worksheet|excel|sheet|cell",
    Kind.WORD: "document",
    Kind.PRESENTATION: "presentation|powerpoint|deck|slide",
    Kind.PDF: "document|page",
    Kind.IMAGE: "image|picture|chart|plot|figure|diagram|logo|screenshot",
}
# The list of files and the tool calls can settle an expectation that has no other words.
_OF_HANDLING = frozenset(
    """a an the is was as in to named called file output workspace exists created creates
    generated generates produced produces saved saves written writes it agent assistant
    model reads opens loads uses before answering first does not modify change unchanged
    """.split()  # noqa: SIM905
)


def fault_of_unseen(
    expectation: str, files: Sequence[ShownFile], *, passed: bool, judge_says: bool | None
) -> Fault | None:
    """Return why a verdict cannot stand. `judge_says` whether it needed what it was not shown.

    A weak judge gives a verdict all the same, so its word counts only against the verdict.
    """
    flawed = [each for each in files if each.flaw]
    causes = [
        each for each in flawed if each.unseen and _is_about_content(expectation, each.file, files)
    ]
    if judge_says:
        causes += flawed
    elif judge_says is None and not passed:
        causes += [each for each in flawed if each.unseen and each.file.written]
    if not causes:
        return None
    detail = f"A check needs what the judge could not be shown: {causes[0].omission}"
    return Fault.named(FaultCause.FILE_NOT_SHOWN, detail)


def _is_about_content(expectation: str, file: JudgedFile, files: Sequence[ShownFile]) -> bool:
    text, name = expectation.casefold(), basename(file.path).casefold()
    if name in text:
        return not _OF_HANDLING.issuperset(words_of(text.replace(name, "")))
    kind = kind_of(file.path) if file.written else None
    others = (each.file.path for each in files if each.file.written and not each.unseen)
    if kind is None or any(basename(o).casefold() in text or kind_of(o) is kind for o in others):
        return False
    extension = re.escape(splitext(name)[1].lstrip("."))
    rest = re.sub(rf"\b(?:{_WORDS_FOR[kind]}|{extension})s?\b", "", text)
    return rest != text and not _OF_HANDLING.issuperset(words_of(rest))
