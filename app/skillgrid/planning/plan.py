"""A plan with its skill and cases: all that is needed to make any of the run's trials."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from hashlib import sha256
from itertools import product
from typing import Self

from skillgrid.attempts.clients import CLIENTS
from skillgrid.attempts.loop import AttemptRules, Conversation
from skillgrid.attempts.offer import Offer
from skillgrid.attempts.toolbox import Toolbox
from skillgrid.attempts.workspace.layers import lay_out
from skillgrid.attempts.workspace.schemas import CommandResult, Shell
from skillgrid.attempts.workspace.workspace import Workspace
from skillgrid.cases.case import Case
from skillgrid.cases.checks import Hygiene
from skillgrid.formats.skill import Skill, digest_of
from skillgrid.grading.grade import Grader
from skillgrid.grading.judge import Judge
from skillgrid.kit.terms import Arm, Side
from skillgrid.planning.kinds import KINDS, Kind
from skillgrid.runs.schemas import Plan, Resampling, Target, TrialPlace


@dataclass(frozen=True)
class PlannedTrial:
    number: int
    repeat: int
    case: Case
    arm: Arm
    target: Target
    side: Side | None = None

    @property
    def cell(self) -> tuple[str, str, Arm, Side | None]:
        return self.case.key, self.target.label, self.arm, self.side

    @property
    def place(self) -> TrialPlace:
        return TrialPlace(
            case_key=self.case.key,
            target=self.target.label,
            model=self.target.model,
            arm=self.arm,
            repeat=self.repeat,
            side=self.side,
        )


async def _rehearsal_shell(*_: object) -> CommandResult:
    return CommandResult(exit_code=0, output="", seconds=0, limits_hit=[], written={})


@dataclass(frozen=True)
class PlannedRun:
    plan: Plan
    skill: Skill
    cases: Sequence[Case]
    resampling: Resampling | None = None
    base_skill: Skill | None = None
    """The version that flips are re-sampled against."""
    competitors: Sequence[Skill] = ()
    setup: Mapping[str, bytes] = field(default_factory=dict)

    def with_plan(self, **changes: object) -> Self:
        return replace(self, plan=self.plan.model_copy(update=changes))

    @property
    def kind(self) -> Kind:
        return KINDS[self.plan.kind]

    @property
    def cells(self) -> int:
        return len(self.cases) * len(self.plan.arms) * len(self.plan.targets)

    @property
    def model_names(self) -> list[str]:
        plan, earlier = self.plan, self.resampling.base_targets if self.resampling else []
        names = [
            *(target.model for target in (*plan.targets, *earlier)),
            plan.judge,
            plan.assistant_model,
        ]
        return [name for name in dict.fromkeys(names) if name]

    def trials(self) -> Iterator[PlannedTrial]:
        """Targets and arms alternate fastest, so that none is favoured by when it ran."""
        repeats = range(1, self.plan.repeats + 1)
        places = product(repeats, self.cases, self.plan.arms, self.plan.targets)
        return (PlannedTrial(number, *place) for number, place in enumerate(places, 1))

    def resampled_trials(self, resampling: Resampling) -> Iterator[PlannedTrial]:
        """Numbered after the run's own. The two versions alternate."""
        cases = {case.key: case for case in self.cases}
        targets = {Side.BASE: resampling.base_targets, Side.HEAD: self.plan.targets}
        places = product(range(1, resampling.repeats + 1), resampling.flips or [], Side)
        for number, (repeat, flip, side) in enumerate(places, self.cells * self.plan.repeats + 1):
            target = next(each for each in targets[side] if each.label == flip.target)
            yield PlannedTrial(number, repeat, cases[flip.case_key], flip.arm, target, side)

    def skill_of(self, trial: PlannedTrial) -> Skill:
        return self.base_skill if self.base_skill and trial.side is Side.BASE else self.skill

    def judge(self, trial: PlannedTrial) -> Judge:
        plan = self.plan
        return Judge(
            self.skill_of(trial),
            plan.judge_max_output_tokens,
            plan.judge_max_material_chars,
            in_workspace=bool(plan.workspace),
            compares_arms=Arm.BASELINE in plan.arms,
        )

    def attempt_key(self, trial: PlannedTrial, addresses: Mapping[str, str]) -> str:
        """A digest of everything that the target could be sent, and of where it goes."""
        conversation, model, case = self.conversation(trial), trial.target.model, trial.case
        skill, client, plan, seen = self.skill_of(trial), trial.target.client, self.plan, None
        if trial.arm is not Arm.BASELINE:
            # A conversation that ends on activation sees at most the files beside SKILL.md.
            beside = skill.resources if CLIENTS[client].skill_location.open else {}
            seen = skill.digest if self.kind.grades_answers or plan.workspace else digest_of(beside)
        return _digest(
            [model, addresses.get(model), client, plan.prompts.get(client)],
            [
                asdict(conversation.first_request()),
                conversation.max_turns,
                self.kind.grades_answers,
            ],
            [trial.arm, seen, sorted(competitor.digest for competitor in self.competitors)],
            case.model_dump(include={"follow_ups", "inputs", "files", "setup", "max_seconds"}),
            plan.workspace and plan.workspace.model_dump(),
        )

    def grade_key(self, trial: PlannedTrial, addresses: Mapping[str, str]) -> str:
        """A digest of everything, besides the attempt, that the grade depends on."""
        judge = self.plan.judge if self.grader(trial).may_need_judge else None
        return _digest(
            [trial.case.fingerprint, self.kind.scores_adherence],
            any(isinstance(c, Hygiene) for c in trial.case.checks) and self.skill_of(trial).digest,
            judge and [judge, addresses.get(judge), self.plan.prompts.get("judge")],
        )

    def conversation(self, trial: PlannedTrial, shell: Shell = _rehearsal_shell) -> Conversation:
        rules = AttemptRules(
            max_turns=self.plan.max_turns,
            max_output_tokens=self.plan.max_output_tokens,
            stop_when_fired=not self.kind.grades_answers,
            parameters=trial.target.parameters(),
        )
        return Conversation(CLIENTS[trial.target.client], self.toolbox(trial, shell), rules)

    def toolbox(self, trial: PlannedTrial, shell: Shell | None = None) -> Toolbox:
        case, skill_location = trial.case, CLIENTS[trial.target.client].skill_location
        # The same in every arm, target and run, so that order is no part of any difference.
        seed = f"{case.key}/{trial.repeat}"
        offer = Offer(
            self.skill_of(trial), trial.arm, self.competitors, seed, trial.target.context_tokens
        )
        if (plan := self.plan.workspace) is None:
            return Toolbox(offer, case, skill_location)
        tree, offer = lay_out(offer, case, self.setup, skill_location.in_workspace)
        workspace = Workspace(tree, plan, case.max_seconds or plan.max_seconds)
        return Toolbox(
            offer, case, skill_location.in_workspace, workspace, None if plan.shell_off else shell
        )

    def grader(self, trial: PlannedTrial) -> Grader:
        return Grader(
            case=trial.case,
            arm=trial.arm,
            activation_source=CLIENTS[trial.target.client].activation_source,
            grades_answer=self.kind.grades_answers,
            scores_adherence=self.kind.scores_adherence,
        )


def _digest(*parts: object) -> str:
    return sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
