"""`skillgrid run`: skills on disk as one batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from rich.console import Console

from skillgrid.batches.schemas import Batch
from skillgrid.cli.batching import CommandBatch, announce, show_batch, watch_or_cancel_batch
from skillgrid.cli.budget import CommandBudget
from skillgrid.cli.exits import ExitCode
from skillgrid.cli.gate import Consent, pass_gate
from skillgrid.cli.generating import with_probes_for_each
from skillgrid.cli.json_mode import print_reply
from skillgrid.cli.preparing import prepare
from skillgrid.cli.selection import Selection
from skillgrid.cli.session import Session
from skillgrid.cli.terminal import console, plain, print_all, warn
from skillgrid.cli.views.batches import batch_summary
from skillgrid.cli.views.report import estimate_summary
from skillgrid.cli.watching import print_run_json, show_run, watch_or_cancel
from skillgrid.kit.problems import Invalid
from skillgrid.kit.text import count, listed
from skillgrid.local.discovery import FoundSkills
from skillgrid.local.eval_files import LocalSkill
from skillgrid.local.skill_folder import errors_with_path
from skillgrid.runs.schemas import Run
from skillgrid.spending.schemas import Spend

_MOST_NAMED = 10


@dataclass(frozen=True)
class RunsMade:
    code: ExitCode
    skills: list[LocalSkill]
    """With any cases that were generated for them."""
    batch: Batch | None
    """None if the server was lost on the way."""
    spend: Spend
    """Of the batch, and of generating cases for it."""


def run_skills(
    session: Session,
    found: FoundSkills,
    selection: Selection,
    options: dict[str, Any],
    *,
    yes: bool,
    as_json: bool,
    generate_for: Sequence[LocalSkill] = (),
    save_in: Path | None = None,
    compare_models: bool = False,
) -> RunsMade:
    if save_in:
        with errors_with_path(save_in):
            save_in.mkdir(parents=True, exist_ok=True)
    out = console(stderr=as_json)
    options = {name: value for name, value in options.items() if value is not None}
    consent = Consent(options.pop("budget_usd", None), options.pop("allow_unpriced", False))
    for warning in found.warnings:
        warn(out, warning)
    skills = found.skills
    spends: list[Spend] = []
    if generate_for:
        budget = CommandBudget(out, session, consent, yes)
        written = {s.path: s for s in with_probes_for_each(budget, generate_for, options)}
        skills = [written.get(local.path, local) for local in skills]
        consent, spends = budget.consent, budget.spends

    in_brief = compare_models or found.is_collection
    fields = {"compare_models": compare_models, "webhook": "batch" if in_brief else "runs"}
    with_cases = [local for local in skills if local.evals]
    prepared = prepare(
        session.api,
        out,
        with_cases,
        selection,
        options,
        fields | consent.fields(),
        in_folder=found.in_folder if in_brief else (),
    )
    broken = [*(each.detail for each in found.broken), *prepared.refused]
    idle = _without_cases(skills) if in_brief else []
    keys = {key for each in prepared.runs for key in each.request["case_keys"]}
    if not prepared.runs or set(selection.keys or ()) - keys:
        _warn_of_untested(out, broken, idle)
        raise Invalid("no_cases", "The eval files have no case that can run as asked.")
    if in_brief:
        tested = count(len({each.local.path for each in prepared.runs}), "skill")
        for warning in (warning for each in prepared.estimates for warning in each.warnings):
            warn(out, warning)
        out.print(f"{count(len(prepared.runs), 'run')} of {tested}.")
        out.print(estimate_summary(prepared.estimates))
    else:
        announce(out, prepared.runs, prepared.estimates)
    consent = pass_gate(out, prepared.estimates, consent, yes=yes)

    command = CommandBatch(out, session, prepared.runs, fields | consent.fields())
    batch = command.show_progress() if in_brief else command.show_each_run(as_json=as_json)
    code = command.exit_code(batch)
    if batch is None:
        return RunsMade(code, skills, None, Spend.of_all(spends))
    if save_in:
        _save_bundles(out, session, batch, save_in)
    if broken and code is ExitCode.PASSED:
        code = ExitCode.INCONCLUSIVE
    if in_brief:
        _warn_of_untested(out, broken, idle)
        print_all(out, batch_summary(batch, code.name, len(broken), len(idle)))
    if as_json and compare_models:
        print_reply(batch)
    elif as_json and in_brief:
        for run_id in batch.run_ids:
            print_run_json(session, session.api.get_run(run_id))
    return RunsMade(code, skills, batch, Spend.of_all([*spends, batch.spend]))


def _without_cases(skills: Sequence[LocalSkill]) -> list[str]:
    return [local.slug for local in skills if not any(file.read.cases for file in local.evals)]


def _warn_of_untested(out: Console, broken: Sequence[str], idle: Sequence[str]) -> None:
    for detail in broken:
        out.print(plain(f"Not run: {detail}", "red"), soft_wrap=True)
    if idle:
        warn(out, f"No cases, so not run: {listed(idle, _MOST_NAMED)}. --generate writes probes.")


def make_run(
    command_budget: CommandBudget, path: str, body: dict[str, Any], *, as_json: bool
) -> ExitCode:
    """Start a run that is made from earlier work, follow it to its end, and show it."""
    out, session = command_budget.out, command_budget.session
    run = command_budget.start(path, Run, body)
    grid = watch_or_cancel(out, session, run.id)
    return ExitCode.of(show_run(out, session, run.id, grid, as_json=as_json).result)


def make_batch(
    command_budget: CommandBudget, path: str, body: dict[str, Any], *, as_json: bool
) -> ExitCode:
    """As `make_run`, for a batch."""
    out, session = command_budget.out, command_budget.session
    batch_id = command_budget.start(path, Batch, body).id
    batch = watch_or_cancel_batch(out, session, batch_id)
    show_batch(out, batch, as_json=as_json)
    return ExitCode.of(batch.result)


def _save_bundles(out: Console, session: Session, batch: Batch, folder: Path) -> None:
    for run in map(session.api.get_run, batch.run_ids):
        if run.report:
            zipped = session.api.export_run(run.id, "bundle")
            with errors_with_path(folder), ZipFile(BytesIO(zipped)) as bundle:
                bundle.extractall(folder)
            out.print(plain(f"Saved in {folder / run.id}."))
