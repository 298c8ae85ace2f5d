"""What a target would be shown of a description, found before anything is spent."""

import asyncio
from dataclasses import replace

from skillgrid.attempts.listing import listed_as
from skillgrid.attempts.preview import preview
from skillgrid.attempts.programs import PROGRAMS
from skillgrid.attempts.programs.first_request import PROMPT, first_request
from skillgrid.attempts.programs.runner import ProgramRunner
from skillgrid.attempts.workspace.layers import lay_out
from skillgrid.cases.case import Case
from skillgrid.formats.edits import with_description
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import Arm, ListedAs
from skillgrid.kit.text import listed
from skillgrid.llm.faults import CallFailed
from skillgrid.planning.assembly import assignment_for
from skillgrid.planning.plan import PlannedRun, PlannedTrial
from skillgrid.runs.schemas import Target
from skillgrid.scoring.listing import MOST_TARGETS_NAMED


async def check_would_be_read(run: PlannedRun, runner: ProgramRunner, max_chars: int) -> list[str]:
    """Refuse to reword a description that no target would be shown, and warn of any such target."""
    # One that a full catalog has no room for may fit once it is as short as a candidate.
    shorter = run.skill.description[:max_chars].strip() or "Any."
    versions = [run, replace(run, skill=with_description(run.skill, shorter))]
    unshown = []
    for target in run.plan.targets:
        for version in versions:
            listing = await _listing_of(version, target, runner)
            if not (listing and listing.hides_description):
                break
        else:
            unshown.append(target.label)
    if not unshown:
        return []
    found = f"The description is not shown to {listed(unshown, MOST_TARGETS_NAMED)}"
    if any(target.subscription and target.label in unshown for target in run.plan.targets):
        found += " (on a subscription, going by our imitation of the program)"
    if len(unshown) < len(run.plan.targets):
        return [f"{found}, so no wording can help there. Leave that out, to spend less."]
    raise Invalid(
        "description_not_shown",
        f"{found}, so no wording can help. `skillgrid preview` shows what is. Use another client"
        " or program or, if the catalog is full, a lower max_chars or fewer competitors.",
    )


async def _listing_of(run: PlannedRun, target: Target, runner: ProgramRunner) -> ListedAs | None:
    """Return None if it cannot be known."""
    # A signed-in program's requests cannot be seen, so its imitation stands in.
    if target.program is None or target.subscription:
        among = (run.skill, run.competitors, target.context_tokens, target.model)
        imitated = await asyncio.to_thread(preview, target.client, *among)
        return None if imitated.depends_on_order else imitated.listed_as
    trial = PlannedTrial(0, 1, Case(prompt=PROMPT, should_trigger=False), Arm.DISCOVER, target)
    program, given = PROGRAMS[target.program], assignment_for(run, trial)
    tree, _ = lay_out(given.offer, given.case, given.setup, program.skill_location)
    try:
        catalog = (await first_request(runner, program, target.model, tree.files)).catalog
    except CallFailed:
        return None  # The estimate has a warning of it already.
    return listed_as(run.skill, catalog.shown_of(run.skill)) if catalog else None
