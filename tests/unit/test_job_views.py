"""What the server works out for the pages of jobs and trials."""

import asyncio

import pytest

from skillgrid.doctor.schemas import CheckupFinding
from skillgrid.documents import child
from skillgrid.formats.sections import Outline
from skillgrid.formats.skill import read_skill
from skillgrid.jobs.experiments.passages import passages_of
from skillgrid.jobs.experiments.preparing import coverage_of
from skillgrid.jobs.headlines import headline_of
from skillgrid.jobs.schemas import Confirmation, ModelCheckup
from skillgrid.runs.previews import MOST_PREVIEW_CHARS, preview_file
from skillgrid.scoring.schemas import ConfirmedFlip
from tests.support.documents import docx, pdf, png, pptx, xlsx
from tests.support.samples import skill_md

BODY = (
    "Be brief. ☕\n\n# Tea\n\n## Green\n\n```sh\n# No heading\n```\n\n## Green\n\nAgain.\n\n## Bare"
)


def skill_with_sections():
    skill = read_skill({"SKILL.md": skill_md(body=BODY).encode(), "references/a.md": b"Times."})
    sections = Outline(skill).sections
    return skill, [coverage_of(each, {each.number: []}) for each in sections]


def test_passages_are_the_whole_text_and_name_their_sections():
    skill, sections = skill_with_sections()

    *main, reference = passages_of(skill, sections)

    assert "".join(each.text for each in main) == skill.text
    assert [(each.section, each.text.split()[-1]) for each in main] == [
        (None, "---"),
        (1, "☕"),
        (None, "Tea"),
        (2, "```"),
        (3, "Again."),
        (None, "Bare"),
    ]
    lines = skill.text.split("\n")
    assert all(lines[each.line - 1] == each.text.split("\n")[0] for each in main)
    assert (reference.path, reference.section, reference.text) == ("references/a.md", 4, "Times.")


def test_a_verdict_on_a_section_that_was_cut_elsewhere_lands_on_no_passage():
    skill, [first, *others] = skill_with_sections()

    passages = passages_of(skill, [first.model_copy(update={"line": 99}), *others])

    assert [each.section for each in passages if each.section] == [2, 3, 4]


class InThisProcess:
    async def read(self, kind, data, *, with_pictures):
        limits = {"max_chars": 10**6, "max_memory_bytes": 2**30}
        return child.read(kind, data, with_pictures=with_pictures, **limits)


def preview(path, data):
    return asyncio.run(preview_file(path, data, InThisProcess()))


@pytest.mark.parametrize(
    ("path", "make"),
    [("a.docx", docx), ("a.pptx", pptx), ("a.pdf", pdf), ("a.xlsx", lambda text: xlsx([[text]]))],
)
def test_a_document_is_previewed_as_the_judge_reads_it(path, make):
    found = preview(path, make("Sencha"))

    assert (found.kind, "Sencha" in found.text) == ("document", True)


def test_a_preview_is_bounded_and_says_what_it_lacks():
    long = preview("a.html", b"<b>" * MOST_PREVIEW_CHARS)
    assert (long.kind, long.pictures) == ("text", [])
    assert (len(long.text), long.chars_left_out) == (MOST_PREVIEW_CHARS, 2 * MOST_PREVIEW_CHARS)
    assert preview("a.png", png()).pictures[0].url.startswith("data:image/")
    assert preview("a.png", b"<svg/>").remarks == ["It is plain text, and no real image."]
    assert preview("a.bin", b"\x00\x01").remarks == ["It is not text, a document or an image."]
    broken = preview("a.docx", b"\x00\x01")
    assert (broken.kind, "not a zip file" in broken.remarks[0]) == ("unreadable", True)


def test_a_headline_counts_what_was_not_settled():
    side = {"passed": 1, "graded": 5}
    place = {"case_key": "k", "target": "t", "arm": "forced", "change": "regressed"}
    flips = [
        ConfirmedFlip(**place, status=status, base=side, head=side, p_value=1)
        for status in ("confirmed", "unconfirmed", "ungraded")
    ]
    findings = [CheckupFinding(name="call", status=each, found="") for each in ("ok", "failed")]

    assert headline_of(Confirmation(base_run_id=None, head_run_id=None, flips=flips)) == (
        "Fresh trials confirm 1 of 3 changes. 1 could not be graded."
    )
    assert headline_of(ModelCheckup(findings=findings)) == (
        "Of 2 tests of the models, 1 failed, 1 passed."
    )
