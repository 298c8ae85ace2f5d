"""A plan with its skill and cases: all that is needed to make any of the run's trials."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from skillgrid.attempts.clients import CLIENTS
from skillgrid.attempts.loop import Conversation, Rules
from skillgrid.formats.skill import Skill
from skillgrid.grading.grade import Grader
from skillgrid.grading.judge import Judge
from skillgrid.runs.kinds import KINDS, Kind
from skillgrid.runs.schemas import Plan, Target, TrialPlace
from skillgrid.scoring.grid import Grid
from skillgrid.suites.cases import Case
from skillgrid.terms import Arm


@dataclass(frozen=True)
class PlannedTrial:
    number: int
    repeat: int
    case: Case
    arm: Arm
    target: Target

    @property
    def place(self) -> TrialPlace:
        return TrialPlace(
            case_key=self.case.key,
            target=self.target.label,
            model=self.target.model,
            arm=self.arm,
            repeat=self.repeat,
        )


def grid_of(plan: Plan, cases: Sequence[Case]) -> Grid:
    providers = {target.label: target.provider for target in plan.targets}
    return Grid(cases, providers, plan.arms, plan.repeats, plan.thresholds)


@dataclass(frozen=True)
class PlannedRun:
    plan: Plan
    skill: Skill
    cases: Sequence[Case]

    @property
    def kind(self) -> Kind:
        return KINDS[self.plan.kind]

    @property
    def cells(self) -> int:
        return len(self.cases) * len(self.plan.arms) * len(self.plan.targets)

    @property
    def judge(self) -> Judge:
        return Judge(self.skill, self.plan.judge_max_output_tokens)

    @property
    def model_names(self) -> list[str]:
        plan = self.plan
        names = [*(target.model for target in plan.targets), plan.judge, plan.assistant_model]
        return [name for name in dict.fromkeys(names) if name]

    def trials(self) -> Iterator[PlannedTrial]:
        """Targets and arms alternate fastest, so that none is favoured by when it ran."""
        repeats = range(1, self.plan.repeats + 1)
        places = product(repeats, self.cases, self.plan.arms, self.plan.targets)
        return (PlannedTrial(number, *place) for number, place in enumerate(places, 1))

    def conversation(self, trial: PlannedTrial) -> Conversation:
        return Conversation(
            CLIENTS[trial.target.client].open(self.skill, trial.case, trial.arm),
            Rules(
                max_turns=self.plan.max_turns,
                max_output_tokens=self.plan.max_output_tokens,
                stop_when_fired=not self.kind.grades_answers,
                parameters=trial.target.parameters(),
            ),
        )

    def grader(self, trial: PlannedTrial) -> Grader:
        return Grader(
            case=trial.case,
            arm=trial.arm,
            activation_source=CLIENTS[trial.target.client].activation_source,
            grades_answer=self.kind.grades_answers,
            scores_adherence=self.kind.scores_adherence,
        )
