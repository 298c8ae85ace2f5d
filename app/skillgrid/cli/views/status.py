"""Where skills stand, for people."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.text import Text

from skillgrid.cli.terminal import Unbroken, in_words, labelled, plain, plain_table, verbatim
from skillgrid.kit.text import count
from skillgrid.status.schemas import ActionCode, ModelResult, NextAction, SkillStatus

_MOST_COLUMNS = 3
_MOST_COMMANDS = 3
_NEXT = {
    ActionCode.NO_CASES: "add cases",
    ActionCode.NEVER_TESTED: "run",
    ActionCode.SKILL_CHANGED: "run again",
    ActionCode.CASES_CHANGED: "run again",
    ActionCode.FAILED: "mend",
    ActionCode.INCONCLUSIVE: "settle",
    ActionCode.ONLY_SIMULATED: "use a real model",
}


def status_parts(rows: Sequence[SkillStatus]) -> Iterator[RenderableType]:
    if not rows:
        yield "There are no skills to show."
        return
    models = _models_of(rows)
    # Skills may each have their own models, and a table has room for few columns.
    for start in range(0, max(len(models), 1), _MOST_COLUMNS):
        some = models[start : start + _MOST_COLUMNS]
        yield _main_table(rows, some) if start == 0 else _further_table(rows, some)
        yield ""
    yield Text("Tokens are estimates: those listed, and those loaded.", "dim")
    if any(_is_outdated(result) for row in rows for result in row.results):
        yield Text("* From before the skill or its cases changed.", "dim")
    yield from _action_lines(rows)


def _models_of(rows: Sequence[SkillStatus]) -> list[str]:
    """Return the models' headings, with the latest to have been used first."""
    results = [result for row in rows for result in row.results]
    results.sort(key=lambda result: (result.simulated, -result.tested_at.timestamp(), result.title))
    return list(dict.fromkeys(map(_heading, results)))


def _heading(result: ModelResult) -> str:
    return labelled(result.title, simulated=result.simulated)


def _main_table(rows: Sequence[SkillStatus], models: Sequence[str]) -> RenderableType:
    headings = ["Skill", "Version", "Changed", "Cases", "Tokens", *_safe(models), "Next"]
    cells = [
        [
            row.slug,
            f"v{row.version}" if row.version else "new",
            _changes(row),
            row.cases,
            _tokens(row),
            *_results(row, models),
            _next(row.next_action.code) if row.next_action else "",
        ]
        for row in rows
    ]
    return plain_table(headings, cells)


def _next(code: ActionCode) -> str:
    return _NEXT.get(code, in_words(code))


def _further_table(rows: Sequence[SkillStatus], models: Sequence[str]) -> RenderableType:
    cells = [[row.slug, *results] for row in rows if any(results := _results(row, models))]
    return plain_table(["Skill", *_safe(models)], cells)


def _safe(headings: Sequence[str]) -> list[str]:
    return [plain(heading).plain for heading in headings]


def _changes(row: SkillStatus) -> str:
    if row.skill_changed is None:
        return ""
    if row.skill_changed:
        return "both" if row.cases_changed else "skill"
    return "cases" if row.cases_changed else "no"


def _tokens(row: SkillStatus) -> str:
    return "+".join(f"{n:,}" for n in (row.listed_tokens, row.loaded_tokens) if n is not None)


def _results(row: SkillStatus, models: Sequence[str]) -> list[str]:
    by_heading = {_heading(result): _result_text(result) for result in row.results}
    return [by_heading.get(model, "") for model in models]


def _result_text(result: ModelResult) -> str:
    cells = result.cells
    total = cells.passed + cells.failed + cells.ungraded
    text = f"{result.result} {cells.passed}/{total}" if total else str(result.result)
    return f"{text}*" if _is_outdated(result) else text


def _is_outdated(result: ModelResult) -> bool:
    return result.skill_changed or result.cases_changed


def _action_lines(rows: Sequence[SkillStatus]) -> Iterator[Text]:
    by_code: dict[ActionCode, list[tuple[str, NextAction]]] = {code: [] for code in ActionCode}
    for row in rows:
        if row.next_action:
            by_code.setdefault(row.next_action.code, []).append((row.slug, row.next_action))
    for code in by_code:
        for slug, action in by_code[code][:_MOST_COMMANDS]:
            yield plain(f"{slug}: {action.detail}")
            yield Unbroken(verbatim(f"  {action.command}").plain)
        if more := by_code[code][_MOST_COMMANDS:]:
            yield Text(f"  And {len(more):,} more like this. --json has each command.", "dim")
    counts = [
        f"{len(by_code[code]):,} {code.replace('_', ' ')}" for code in by_code if by_code[code]
    ]
    if done := sum(row.next_action is None for row in rows):
        counts.insert(0, f"{done:,} up to date")
    yield Text(f"{count(len(rows), 'skill')}: {', '.join(counts)}.")
