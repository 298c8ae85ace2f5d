"""What the judge is shown besides the request and the answer: the files and the transcript."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from skillgrid.attempts.attempt import Attempt
from skillgrid.grading.fitting import fit_texts, fits
from skillgrid.grading.shown_files import BY_PRODUCTS, ShownFile
from skillgrid.kit.text import clip, joined_words, words_of

_MOST_FILES_LISTED = 200
_MOST_OMISSIONS_NAMED = 20


@dataclass(frozen=True)
class JudgeMaterial:
    texts: Mapping[str, str]
    """Each text, under its title."""
    left_out: list[str]
    """What there was no room for."""
    files: Sequence[ShownFile]

    @property
    def not_shown(self) -> list[str]:
        return _capped([each.omission for each in self.files if each.flaw])

    @property
    def pictures(self) -> list[tuple[str, str]]:
        """Each one's title and data URL."""
        return [
            (", ".join(filter(None, [each.file.title, picture.title])), picture.url)
            for each in self.files
            for picture in each.pictures
        ]

    def contains_quote(self, quote: str, answer: str) -> bool | None:
        """Return whether the quote's words were shown. None if they may be in a picture."""
        shown = [joined_words(text) for text in (answer, *self.texts.values())]
        pieces = [joined_words(piece) for piece in re.split(r"\.\.\.|…", quote) if words_of(piece)]
        if all(any(piece in text for text in shown) for piece in pieces):
            return True
        return None if self.pictures else False


def file_listing(attempt: Attempt) -> str:
    written = [f for f in attempt.files if f.kind == "file" and not f.path.endswith(BY_PRODUCTS)]
    listing = [
        f"{file.path}: {file.change}, {file.size_bytes:,} bytes"
        for file in written[:_MOST_FILES_LISTED]
    ]
    if len(written) > _MOST_FILES_LISTED:
        listing.append(f"and {len(written) - _MOST_FILES_LISTED:,} more")
    return "\n".join(listing) or "None."


def fit_material(
    texts: Mapping[str, str],
    files: Sequence[ShownFile],
    calls: Sequence[str],
    sought: Sequence[str],
    max_chars: int,
) -> JudgeMaterial:
    """Cut the texts down to `max_chars`. The judge then still learns of the tool `calls`."""
    in_brief = {}
    if calls and not fits(texts, max_chars):
        in_brief["The tool calls, in brief"] = clip("\n".join(calls), max_chars // 4)
    room = max_chars - sum(len(title) + len(text) for title, text in in_brief.items())
    fitted = fit_texts(texts, sought, room)
    return JudgeMaterial(fitted.texts | in_brief, _capped(fitted.left_out), files)


def _capped(omissions: list[str]) -> list[str]:
    unnamed = len(omissions) - _MOST_OMISSIONS_NAMED
    if unnamed <= 0:
        return omissions
    return [*omissions[:_MOST_OMISSIONS_NAMED], f"{unnamed:,} more, in whole or in part"]
