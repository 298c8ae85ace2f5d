"""Reports in Markdown."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from skillgrid.cases.case import Case
from skillgrid.formats.markdown import bullets, escape, paragraphs, table
from skillgrid.kit.text import clip, count, one_line, points
from skillgrid.runs.schemas import Run, Trial
from skillgrid.scoring.lift_schemas import Lift
from skillgrid.scoring.report_schema import Report
from skillgrid.scoring.schemas import CellScore, CheckEffect, Figure, ScoreName

_SIMULATED = "**Simulated: these figures come from a stand-in, not from real models.**"


def results_table(
    run: Run,
    report: Report,
    cases: Sequence[Case],
    cells: Sequence[CellScore],
    trials: Iterable[Trial],
) -> str:
    """Return a table of results, short enough to paste into the skill's README."""
    prompts = {case.key: clip(one_line(case.prompt), 80) for case in cases}
    titles = {target.label: target.title for target in run.targets}
    if lift := report.lift:
        headings = ["Task", "Model", "Without the skill", "With the skill", "Change", "Conclusion"]
        rows: list[Sequence[object]] = [
            (
                prompts[r.case_key],
                titles[r.target],
                r.without_skill,
                r.with_skill,
                points(r.delta),
                r.conclusion,
            )
            for r in lift.rows
        ]
        summary = f"Lift: {lift.in_words}."
        if lift.by_check:
            summary = f"Lift by check: {lift.by_check.in_words}. By whole trials: {lift.in_words}."
        if lift.loading:
            summary += f" The skill {lift.loading}."
    else:
        headings = ["Case", "Model", "Arm", "Outcome", "Trials passed"]
        rows = [
            (
                prompts[c.case_key],
                titles[c.target],
                f"{c.arm} ({c.listing_remark})" if c.listing_remark else c.arm,
                c.outcome,
                f"{c.trials.passed}/{c.trials.passed + c.trials.failed}",
            )
            for c in cells
        ]
        summary = f"Result: {report.headline}."
    reviewed = [t for t in trials if t.review and not t.review.outdated]
    if reviewed:
        disputed = sum(t.review.outcome is not t.outcome for t in reviewed if t.review)
        summary += f" Reviews dispute {disputed} of {count(len(reviewed), 'reviewed trial')}."
    judge = f", judged by {escape(run.judge)}" if run.judge else ""
    day = run.created_at.date()
    source = f"Skillgrid measured {escape(run.skill_name)} version {run.version} on {day}{judge}."
    parts = [table(headings, rows), f"{summary} {source}"]
    if run.simulated:
        parts.insert(0, _SIMULATED)
    return paragraphs(parts)


def full_report(
    run: Run,
    report: Report,
    cases: Sequence[Case],
    cells: Sequence[CellScore],
    trials: Mapping[str, Trial],
) -> str:
    parts = [
        f"# {escape(run.skill_name)}: {report.headline}",
        bullets(r.detail for r in (*report.reasons, *report.caveats, *report.notes)),
    ]
    parts.append(results_table(run, report, cases, cells, trials.values()).strip())
    figures = [(name.value, getattr(report.scores, name)) for name in ScoreName]
    figures += [("pass_rate", report.pass_rate), ("check_rate", report.check_rate or Figure())]
    known = [
        (key.replace("_", " "), *_figure(figure))
        for key, figure in figures
        if figure.n and figure.value is not None
    ]
    parts += ["## Scores", table(["Score", "Value", "95% interval", "n"], known)]
    if report.shapes:
        by_shape = ((name, *_figure(shape.pass_rate)) for name, shape in report.shapes.items())
        parts += ["## By shape", table(["Shape", "Pass rate", "95% interval", "n"], by_shape)]
    if since := report.comparison:
        changed = [f"{key} regressed" for key in since.regressed]
        changed += [f"{key} is fixed" for key in since.fixed]
        parts += [f"## Since version {since.base_version}", f"Change: {since.in_words}."]
        if since.by_check and since.by_check.n:
            parts += [f"By check: {since.by_check.in_words}.", _check_changes(since.by_check)]
        parts.append(since.attribution or "")
        parts.append(bullets([*changed, *(note.detail for note in since.notes)]))
        parts.append(
            bullets(f"{f.case_key} on {f.target}: {f.status}" for f in report.confirmation or [])
        )
    if report.lift:
        parts += _lift_sections(report.lift, trials)
    if reviews := [_review_line(trial) for trial in trials.values() if trial.review]:
        parts += ["## Reviews", bullets(reviews)]
    if diagnosis := run.diagnosis:
        themes = (
            f"{t.name} ({t.impact}; in {t.section or 'SKILL.md'}): {t.edit}"
            for t in diagnosis.themes
        )
        parts += ["## Diagnosis", bullets([diagnosis.summary, *themes])]
    if report.next_steps:
        parts += ["## Next steps", bullets(map(str, report.next_steps))]
    return paragraphs(parts)


def _review_line(trial: Trial) -> str:
    place = f"{trial.case_key} on {trial.target} ({trial.arm}, repeat {trial.repeat})"
    return f"{place}: {trial.outcome}. {trial.review}"


def _check_changes(by_check: CheckEffect) -> str:
    lost = (f"Lost: {change}" for change in by_check.lost)
    return bullets([*lost, *(f"Gained: {change}" for change in by_check.gained)])


def _lift_sections(lift: Lift, trials: Mapping[str, Trial]) -> Iterator[str]:
    added = (
        (
            name.replace("_", " "),
            *(f"{x:,.6g}" for x in (each.without_skill, each.with_skill, each.delta)),
        )
        for name, each in lift.overhead
        if each.n
    )
    if lift.by_check and (changes := _check_changes(lift.by_check)):
        yield "## Checks that the skill changes"
        yield changes
    yield "## What the skill adds to a trial"
    yield table(["", "Without", "With", "Added"], added)
    if lost := lift.lost:
        yield "## When it has to be found"
        if lift.loading:
            yield f"The skill {lift.loading}."
        yield f"Lift: {lost.discovered.in_words}."
        shares = {
            "Failed, never loaded: fix the description": lost.never_loaded,
            "Failed though loaded: fix the body": lost.loaded_no_help,
        }
        yield table(
            ["Failures", "Share", "95% interval", "n"],
            ((k, *_figure(v)) for k, v in shares.items()),
        )
    if lift.idle_checks:
        yield "## Checks that show nothing"
        yield bullets(f"{c.case_key}: {c.text} ({c.always} in both arms)" for c in lift.idle_checks)
    yield "## Typical answers"
    for row in lift.rows:
        shown = (
            trials[key]
            for key in (row.typical_pass_trial_id, row.typical_fail_trial_id)
            if key and key in trials
        )
        yield f"### {escape(row.case_key)} on {escape(row.target)}"
        yield bullets(
            f"{t.outcome} ({t.arm}). {t.reason} Answer: {clip(t.output or '', 400)}" for t in shown
        )


def _figure(figure: Figure) -> tuple[object, ...]:
    if figure.value is None:
        return "no data", "", figure.n
    return f"{figure.value:.2f}", f"{figure.low:.2f} to {figure.high:.2f}", figure.n
