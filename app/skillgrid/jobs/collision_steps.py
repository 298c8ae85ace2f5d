"""What to do about collisions, and about skills that never win."""

import shlex
from collections.abc import Iterator, Sequence

from pydantic import JsonValue

from skillgrid.jobs.lineup import PROBES_TO_OPTIMIZE
from skillgrid.kit.arguments import agent_flags, path_argument
from skillgrid.kit.terms import ClientName
from skillgrid.kit.text import listed
from skillgrid.runs.schemas import Target
from skillgrid.scoring.collision_schemas import (
    CatalogSkill,
    CollisionStep,
    MendedPair,
    SkillPair,
    TargetRouting,
)
from skillgrid.scoring.grid import group
from skillgrid.scoring.next_step_schemas import StepRequest

_MOST_NAMED = 5


def next_steps(
    targets: Sequence[Target],
    skills: Sequence[CatalogSkill],
    pairs: Sequence[SkillPair],
    routings: Sequence[TargetRouting],
) -> list[CollisionStep]:
    by_slug = {skill.slug: skill for skill in skills}
    steps = []
    losses: dict[tuple[str, tuple[str, ...]], list[tuple[Target, list[SkillPair]]]] = {}
    for target, routing in zip(targets, routings, strict=True):
        own_pairs = [pair for pair in pairs if pair.target == target.label]
        losers = dict.fromkeys([*(pair.expected for pair in own_pairs), *routing.never_win])
        unshown = {s.skill for s in routing.skills if s.listed_as and s.listed_as.hides_description}
        if hidden := [by_slug[slug] for slug in losers if slug in unshown]:
            unseen = [pair for pair in own_pairs if pair.expected in unshown]
            steps.append(_mending(unseen, _step_to_be_shown(target, hidden)))
        lost = group(own_pairs, lambda pair: pair.expected)
        for slug in losers:
            if slug not in unshown:
                losses.setdefault((slug, _agent_of(target)), []).append((target, lost[slug]))
    # A skill has one description, so one search covers the models that it loses on. A command
    # tries each model under each client, so each client has its own.
    for (slug, _), own in losses.items():
        takers = [(by_slug.get(pair.taken_by), pair) for _, taken in own for pair in taken]
        steps += _steps_for(by_slug[slug], takers, [target for target, _ in own])
    # Targets, and the two directions of a pair, can call for the same step.
    alike = group(steps, lambda step: (step.detail, step.command))
    return [
        same[-1].model_copy(update={"mends": [pair for step in same for pair in step.mends]})
        for same in alike.values()
    ]


def _agent_of(target: Target) -> tuple[str, ...]:
    return tuple(agent_flags(target.client, target.program, target.subscription))


def _mending(pairs: Sequence[SkillPair], step: CollisionStep) -> CollisionStep:
    return step.model_copy(update={"mends": [MendedPair.model_validate(pair) for pair in pairs]})


def _step_to_be_shown(target: Target, skills: Sequence[CatalogSkill]) -> CollisionStep:
    named = listed((skill.slug for skill in skills), _MOST_NAMED)
    if target.client is ClientName.CODEX:
        detail = (
            f"On {target.label}, the model has only names to go by. Name these for when they are"
            f" needed, in the words that users use: {named}."
        )
        return CollisionStep(code="rename_skill", detail=detail)
    detail = (
        f"On {target.label}, the model is not shown the description of {named}, so no wording can"
        " help. Shorten the catalog's descriptions, or install fewer skills together."
    )
    return CollisionStep(code="make_room", detail=detail)


def _steps_for(
    skill: CatalogSkill,
    takers: Sequence[tuple[CatalogSkill | None, SkillPair]],
    targets: Sequence[Target],
) -> Iterator[CollisionStep]:
    """Yield the steps for a skill that loses. A taker that is built into the program is None."""
    competitors, by_wording = [], []
    for taker, pair in takers:
        both = " and ".join(sorted([pair.expected, pair.taken_by]))
        if all(request.claimed_by_both for request in pair.requests):
            detail = (
                f"{both} claim the same requests, and no wording can give those to both. Merge the"
                " skills, or leave each request to one of them."
            )
            yield _mending([pair], CollisionStep(code="merge_skills", detail=detail))
        elif taker and _own_name(taker) == _own_name(skill):
            detail = f"{both} have one name. Rename one, and then look for collisions again."
            yield _mending([pair], CollisionStep(code="rename_skill", detail=detail))
        else:
            by_wording.append(pair)
            if taker and taker not in competitors:
                competitors.append(taker)
    if by_wording or not takers:
        if not skill.can_be_optimized:
            yield _mending(by_wording, _step_to_generate(skill))
        yield _mending(by_wording, _step_to_optimize(skill, competitors, targets))


def _step_to_generate(skill: CatalogSkill) -> CollisionStep:
    number = PROBES_TO_OPTIMIZE
    counts = ["--trigger-probes", str(number), "--non-trigger-probes", str(number)]
    body: dict[str, JsonValue] = {
        "mode": "append",
        "trigger_probes": number,
        "non_trigger_probes": number,
    }
    return CollisionStep(
        code="generate_probes",
        detail=f"{skill.slug} has too few probes to optimise its description on. Add some.",
        command=shlex.join(["skillgrid", "generate", _folder(skill), "--mode", "append", *counts]),
        request=_to_suite(skill, "generate", body),
    )


def _step_to_optimize(
    skill: CatalogSkill, competitors: Sequence[CatalogSkill], targets: Sequence[Target]
) -> CollisionStep:
    """The targets have one client or program."""
    models = dict.fromkeys(target.model for target in targets)
    command = ["skillgrid", "optimize", _folder(skill)]
    command += [word for model in models for word in ("--model", model)]
    command += _agent_of(targets[0])
    agent: dict[str, JsonValue] = {}
    if targets[0].program:
        agent["program"] = targets[0].program
    elif targets[0].client is not ClientName.GENERIC:
        agent["client"] = targets[0].client
    for competitor in competitors:
        command += ["--competitor", _folder(competitor)]
    detail = f"Search for a description with which {skill.slug} wins its requests"
    if competitors:
        detail += f", and takes no more from {listed((c.slug for c in competitors), _MOST_NAMED)}"
    body: dict[str, JsonValue] = {
        "models": [{"model": model, **agent} for model in models],
        "competitors": [competitor.skill_id for competitor in competitors],
    }
    return CollisionStep(
        code="optimize",
        detail=f"{detail}.",
        command=shlex.join(command),
        request=_to_suite(skill, "optimize", body),
    )


def _to_suite(skill: CatalogSkill, verb: str, body: dict[str, JsonValue]) -> StepRequest | None:
    if skill.suite_id is None:
        return None
    return StepRequest(method="POST", path=f"/v1/suites/{skill.suite_id}/{verb}", body=body)


def _own_name(skill: CatalogSkill) -> str:
    return skill.renamed_from or skill.name


def _folder(skill: CatalogSkill) -> str:
    return path_argument(skill.path or skill.slug)
