"""The commands and requests that an experiment's next steps name."""

import shlex
from dataclasses import dataclass
from itertools import chain

from pydantic import JsonValue

from skillgrid.jobs.experiments.requests import ExperimentRequest
from skillgrid.jobs.tables import JobRow
from skillgrid.kit.arguments import agent_flags, path_argument
from skillgrid.kit.text import dollars
from skillgrid.llm.faults import FaultCode
from skillgrid.runs.schemas import DEFAULT_MARGIN
from skillgrid.scoring.next_step_schemas import StepRequest, SuggestedStep

_MORE_BUDGET = 3


@dataclass(frozen=True)
class Commands:
    job: JobRow
    request: ExperimentRequest

    def on_skill(self, verb: str, *arguments: str) -> str:
        return shlex.join(["skillgrid", verb, self.folder, *arguments])

    def on_models(self, verb: str, *arguments: str) -> str:
        assert self.job.plan is not None
        targets = self.job.plan.targets
        models = dict.fromkeys(("--model", target.model) for target in targets)
        agents = dict.fromkeys(
            tuple(agent_flags(target.client, target.program, target.subscription))
            for target in targets
        )
        return self.on_skill(verb, *chain(*models, *agents), *arguments)

    @property
    def folder(self) -> str:
        return path_argument(self.request.path) if self.request.path else "SKILL_FOLDER"

    @property
    def models(self) -> JsonValue:
        return [each.model_dump(mode="json", exclude_defaults=True) for each in self.request.models]

    def after_early_end(self, verb: str, path: str) -> SuggestedStep:
        """Return the step for a job that its budget, a cancel or a fault ended."""
        body = self.request.model_dump(mode="json", exclude_defaults=True, exclude={"max_calls"})
        flags = (
            []
            if self.request.margin == DEFAULT_MARGIN
            else ["--margin", f"{self.request.margin:g}"]
        )
        detail = "Start it again."
        if self.job.error and self.job.error.code is FaultCode.BUDGET_EXHAUSTED:
            body["budget_usd"] = budget_usd = round(_MORE_BUDGET * self.job.estimate.budget_usd, 2)
            flags += ["--budget", f"{budget_usd:g}"]
            detail = f"Start it again, with a budget of {dollars(budget_usd)}."
        return SuggestedStep(
            code="start_again",
            detail=detail,
            command=self.on_models(verb, *flags),
            request=post(path, body),
        )

    def to_add_tasks(self, code: str, detail: str, guidance: str) -> SuggestedStep:
        flags = ["--regression-cases", "10", "--mode", "append", "--guidance", guidance]
        body: dict[str, JsonValue] = {
            "mode": "append",
            "trigger_probes": 0,
            "non_trigger_probes": 0,
            "regression_cases": 10,
            "guidance": guidance,
        }
        suite_id = self.job.suite_id
        return SuggestedStep(
            code=code,
            detail=detail,
            command=self.on_skill("generate", *flags),
            request=post(f"/v1/suites/{suite_id}/generate", body) if suite_id else None,
        )


def post(path: str, body: dict[str, JsonValue] | None = None) -> StepRequest:
    return StepRequest(method="POST", path=path, body=body)
