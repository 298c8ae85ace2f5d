"""Reports in Markdown."""

from collections.abc import Iterator, Sequence
from itertools import product

from skillgrid.exports.subject import ExportedRun
from skillgrid.formats.markdown import bullets, escape, paragraphs, table
from skillgrid.kit.terms import Arm
from skillgrid.kit.text import clip, points
from skillgrid.runs.review_marks import review_mark, review_summary
from skillgrid.scoring.lift_schemas import Lift, LiftRow
from skillgrid.scoring.report_schema import ChangeSummary
from skillgrid.scoring.schemas import CellScore, CheckEffect

_SIMULATED = "**Simulated: these figures come from a stand-in, not from real models.**"


def results_table(subject: ExportedRun) -> str:
    """Return a table of results, short enough to paste into the skill's README."""
    run = subject.run
    if lift := subject.report.lift:
        arms = ["Without the skill", "With the skill"]
        headings = ["Task", "Model", *arms, "Change", "By check", "Conclusion"]
        rows = [_lift_row(subject, lift, row) for row in lift.rows]
        summary = list(_lift_summary(lift))
        if run.early_end:
            summary.insert(0, f"Result: {escape(run.headline)}.")
    else:
        headings = ["Case", "Model", "Arm", "Outcome", "Trials"]
        rows = [_cell_row(subject, cell) for cell in subject.results.cells]
        summary = [f"Result: {escape(run.headline)}."]
    judge = f", judged by {escape(run.judge)}" if run.judge else ""
    day = run.created_at.date()
    source = f"Skillgrid measured {escape(run.skill_name)} version {run.version} on {day}{judge}."
    sentences = filter(None, [*summary, review_summary(subject.trials), source])
    notice = _SIMULATED if run.simulated else ""
    return paragraphs([notice, table(headings, rows), " ".join(sentences)])


def full_report(subject: ExportedRun) -> str:
    run, report = subject.run, subject.report
    parts = [
        f"# {escape(run.skill_name)}: {escape(run.headline)}",
        bullets(subject.findings),
        results_table(subject).strip(),
        f"Cost: {escape(run.spend.shown)}.",
        *_score_sections(subject),
        *_check_section(subject),
    ]
    for heading, since in subject.comparisons.items():
        parts += [f"## {heading}", *_change_section(subject, since)]
    parts += [bullets(subject.resampled), bullets(subject.themes)]
    if report.lift:
        parts += _lift_sections(subject, report.lift)
    if subject.reviews:
        parts += ["## Reviews", bullets(subject.reviews)]
    if diagnosis := run.diagnosis:
        themes = (
            f"{t.name} ({t.impact}; in {t.section or 'SKILL.md'}): {t.edit}"
            for t in diagnosis.themes
        )
        parts += ["## Diagnosis", bullets([diagnosis.summary, *themes])]
    if report.next_steps:
        parts += ["## Next steps", bullets(map(str, report.next_steps))]
    return paragraphs(parts)


def _with_marks(text: str, marks: Sequence[str]) -> str:
    return f"{text} ({'; '.join(filter(None, marks))})" if any(marks) else text


def _case_title(subject: ExportedRun, key: str) -> str:
    marks = ["advisory"] if key in subject.advisory_keys else []
    return _with_marks(subject.case_titles[key], marks)


def _cell_row(subject: ExportedRun, cell: CellScore) -> Sequence[object]:
    assert cell.shown is not None
    counted = cell.shown.trials or cell.trials.in_words
    if cell.shown.adherence:
        counted += f"; adherence {cell.shown.adherence}"
    return (
        _case_title(subject, cell.case_key),
        subject.target_titles[cell.target],
        cell.arm.in_prose,
        _with_marks(cell.shown.state, subject.marks_of(cell)),
        counted,
    )


def _lift_row(subject: ExportedRun, lift: Lift, row: LiftRow) -> Sequence[object]:
    def passes(counted: object, arm: Arm) -> str:
        trials = subject.trials_by_cell[row.case_key, row.target, arm]
        return _with_marks(str(counted), [review_mark(trials)])

    return (
        subject.case_titles[row.case_key],
        subject.target_titles[row.target],
        passes(row.without_skill, Arm.BASELINE),
        passes(row.with_skill, lift.arm),
        points(row.delta),
        points(row.check_rate_delta),
        _with_marks(row.conclusion, [row.remark]),
    )


def _lift_summary(lift: Lift) -> Iterator[str]:
    if lift.by_check:
        yield f"Lift by check: {lift.by_check.in_words}. By whole trials: {lift.in_words}."
    else:
        yield f"Lift: {lift.in_words}."
    if lift.rates_in_words:
        yield escape(lift.rates_in_words)
    if lift.loading:
        yield f"The skill {lift.loading}."


def _score_sections(subject: ExportedRun) -> Iterator[str]:
    scores = ((key.name, *key.figure.columns, key.counted) for key in subject.run.key_figures)
    yield "## Scores"
    yield table(["Score", "Value", "95% interval", "n", "What is counted"], scores)
    if shapes := subject.report.shapes:
        by_shape = ((name, *shape.pass_rate.columns) for name, shape in shapes.items())
        yield "## By shape"
        yield table(["Shape", "Pass rate", "95% interval", "n"], by_shape)


def _check_section(subject: ExportedRun) -> Iterator[str]:
    if not subject.checks:
        return
    columns = product(subject.target_titles.values(), subject.run.arms)
    headings = [escape(f"{target}, {arm.in_prose}") for target, arm in columns]
    rows = (
        (
            _case_title(subject, check.case_key),
            clip(check.wording, 200),
            *(cell.shown for cell in check.cells),
        )
        for check in subject.checks
    )
    yield "## Checks"
    yield table(["Case", "Check", *headings], rows)


def _change_section(subject: ExportedRun, since: ChangeSummary) -> Iterator[str]:
    yield f"Change: {since.in_words}."
    if since.by_check and since.by_check.n:
        yield f"By check: {since.by_check.in_words}."
        yield _check_changes(since.by_check)
    yield since.attribution or ""
    yield bullets([*subject.changes_in(since), *(note.detail for note in since.notes)])


def _check_changes(by_check: CheckEffect) -> str:
    lost = (f"Lost: {change}" for change in by_check.lost)
    return bullets([*lost, *(f"Gained: {change}" for change in by_check.gained)])


def _lift_sections(subject: ExportedRun, lift: Lift) -> Iterator[str]:
    if lift.by_check and (changes := _check_changes(lift.by_check)):
        yield "## Checks that the skill changes"
        yield changes
    yield "## What the skill adds to a trial"
    added = ((r.measure, r.without_skill, r.with_skill, r.added) for r in lift.overhead.shown)
    yield table(["Measure", "Without", "With", "Added"], added)
    if lost := lift.lost:
        yield "## When it has to be found"
        if lift.loading:
            yield f"The skill {lift.loading}."
        yield f"Lift: {lost.discovered.in_words}."
        shares = [
            ("Failed, never loaded: fix the description", *lost.never_loaded.columns),
            ("Failed though loaded: fix the body", *lost.loaded_no_help.columns),
        ]
        yield table(["Failures", "Share", "95% interval", "n"], shares)
    if lift.idle_checks:
        yield "## Checks that show nothing"
        yield bullets(
            f"{check.case_name}: {check.wording} ({check.always} in both arms)"
            for check in lift.idle_checks
        )
    yield from _typical_answers(subject, lift)


def _typical_answers(subject: ExportedRun, lift: Lift) -> Iterator[str]:
    trials = {trial.id: trial for trial in subject.trials}
    yield "## Typical answers"
    for row in lift.rows:
        ids = (row.typical_pass_trial_id, row.typical_fail_trial_id)
        typical = (trials[each] for each in ids if each in trials)
        yield f"### {escape(subject.case_name(row.case_key))} on {escape(row.target)}"
        yield bullets(
            f"{t.outcome} ({t.arm.in_prose}). {t.reason} Answer: {clip(t.output or '', 400)}"
            for t in typical
        )
