"""The steps from a repository to its runs, its reports and an exit code."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from rich.console import Console

from skillgrid.cli.ci.base_runs import BaseCommit, run_bases, with_references
from skillgrid.cli.ci.batches import CiBatches
from skillgrid.cli.ci.reports import ReportEntry, Reports
from skillgrid.cli.exits import ExitCode
from skillgrid.cli.gate import Consent, pass_gate
from skillgrid.cli.json_mode import print_json
from skillgrid.cli.preparing import PreparedRun, prepare
from skillgrid.cli.selection import Selection
from skillgrid.cli.session import Session, open_session
from skillgrid.cli.terminal import console, labelled, plain, warn
from skillgrid.client import Client
from skillgrid.kit.terms import FailOn, KindName, RunStatus
from skillgrid.kit.text import count
from skillgrid.local.assets import changed_assets
from skillgrid.local.eval_files import LocalSkill
from skillgrid.local.project_file import load_project_file
from skillgrid.local.repository import Repository
from skillgrid.local.skill_folder import errors_with_path
from skillgrid.runs.schemas import Run
from skillgrid.scoring.graduation_schemas import Standing


def run_ci(
    since: str | None,
    config: Path | None,
    out_folder: Path | None,
    budget_usd: float | None,
    server: str | None,
    *,
    as_json: bool,
) -> ExitCode:
    out = console(stderr=as_json)
    repository = Repository.around(Path.cwd())
    project_path = config or repository.root / "skillgrid.toml"
    project = load_project_file(project_path)
    git = repository.head(project.default_branch)
    # GitHub gives a commit of all zeros for a branch's first push.
    since = since if since and since.strip("0") else None
    fork_point = repository.fork_point(since) if since else None
    found = changed_assets(repository, project, fork_point)
    paths = {local.path: path for path, local in found.assets.items()}
    base_commit = None
    if fork_point and project.fail_on is FailOn.REGRESSION:
        base_commit = BaseCommit(repository, fork_point, project, project_path, paths)
    folder = out_folder or repository.root / project.out
    with errors_with_path(folder):
        if not folder.exists():
            folder.mkdir(parents=True)
            (folder / ".gitignore").write_text("*\n")
    given = Consent(
        project.budget_usd if budget_usd is None else budget_usd, project.allow_unpriced
    )
    options = project.run_options() | {"git": git.model_dump()}
    del options["budget_usd"]  # It is for all the runs together.

    with open_session(
        server, worker=bool(found.assets), subscription=project.subscription
    ) as session:
        skills = list(found.assets.values())
        selection = Selection(kind_for_checks=KindName(project.kind) if project.kind else None)
        if base_commit:
            base_commit.store_first(session.api, skills)
        prepared = prepare(session.api, out, skills, selection, options, given.fields()).runs
        bases = [
            base_commit.prepare(session.api, each) if base_commit else None for each in prepared
        ]
        base_runs, runs, code = _run(out, session, prepared, bases, given)
        entries = [
            ReportEntry(paths[each.local.path], each.file.suite_name, run)
            for each, run in zip_longest(prepared, runs)
        ]
        idle = [path for path in found.assets if all(entry.asset != path for entry in entries)]
        without_cases = sorted([*found.without_cases, *idle])
        warnings = [*found.warnings, *_warnings(session.api, entries)]
        if project.skip_ungraded_checks:
            warnings += _skipped_files(skills, prepared)
        if not (since or prepared):
            warnings.append("No asset here has cases, so nothing was tested.")
            code = ExitCode.INCONCLUSIVE
        reports = Reports(session.api, git, code, entries, base_runs, without_cases, warnings)
        reports.write(folder)
        if as_json:
            print_json(reports.summary() | {"folder": folder})

    for warning in [*(f"{path} has no cases." for path in without_cases), *warnings]:
        warn(out, warning)
    result = labelled(code.name, simulated=reports.simulated)
    where = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
    last_line = f"{result}: {reports.findings}. The reports are in {where}."
    out.print(plain(last_line, "bold"), soft_wrap=True)
    return code


def _run(
    out: Console,
    session: Session,
    heads: Sequence[PreparedRun],
    bases: Sequence[PreparedRun | None],
    consent: Consent,
) -> tuple[list[Run], list[Run | None], ExitCode]:
    """Put them all through one gate. Return the base commit's runs, the others, and the result."""
    if not heads:
        return [], [], ExitCode.PASSED
    batches = CiBatches(out, session, consent)
    # A run's cap on calls allows for re-sampling only once it has its reference.
    priced = batches.announce([*filter(None, bases), *heads], capped=not any(bases))
    pass_gate(out, [each.estimate for each in priced], consent, yes=False, ask=False)
    base_runs: list[Run] = []
    if any(bases):
        base_runs = run_bases(batches, [base for base in bases if base])
        if batches.stopped or any(run.status is RunStatus.CANCELLED for run in base_runs):
            return base_runs, [], ExitCode.INCONCLUSIVE
        heads = list(with_references(heads, bases, base_runs))
        priced = batches.announce(heads)
    return base_runs, *batches.run(heads, priced, in_full=True)


def _skipped_files(skills: Sequence[LocalSkill], prepared: Sequence[PreparedRun]) -> Iterator[str]:
    for file in (file for local in skills for file in local.evals):
        if file.read.account.cases_that_cannot_pass and all(
            run.file is not file for run in prepared
        ):
            yield f"{file.title} was skipped whole, as none of its checks can be graded."


def _warnings(api: Client, entries: Sequence[ReportEntry]) -> Iterator[str]:
    ran = [(entry.asset, entry.run) for entry in entries if entry.run]
    new = list(dict.fromkeys(asset for asset, run in ran if run.reference_run_id is None))
    if new:
        yield (
            "No history to compare with, so any binding failure fails. With --changed-since, cases"
            f" that the base commit has are compared with its version: {', '.join(new)}."
        )
    for asset, run in ran:
        ungraded = run.report.advisory.ungraded if run.report else 0
        if ungraded:
            yield f"{asset}: {count(ungraded, 'advisory cell')} could not be graded."
        for standing in api.items(f"/v1/suites/{run.suite_id}/graduation", Standing):
            if standing.rollback_due:
                window = standing.window
                yield (
                    f"{asset}: roll back case {standing.case_key}. Since it graduated, it was a"
                    f" false positive in {window.false_positives} of {window.graded_runs} runs."
                )
