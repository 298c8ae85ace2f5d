"""The commands and requests that an experiment's next steps name."""

import shlex
from dataclasses import dataclass
from itertools import chain, pairwise

from pydantic import JsonValue

from skillgrid.jobs.experiments.requests import ExperimentRequest
from skillgrid.jobs.tables import JobRow
from skillgrid.kit.arguments import agent_flags, path_argument
from skillgrid.kit.terms import ClientName
from skillgrid.kit.text import dollars
from skillgrid.llm.faults import FaultCode
from skillgrid.scoring.next_step_schemas import StepRequest, SuggestedStep
from skillgrid.spending.schemas import Spending

_MORE_BUDGET = 3


@dataclass(frozen=True)
class Commands:
    job: JobRow
    request: ExperimentRequest

    def on_skill(self, verb: str, *arguments: str) -> str:
        return shlex.join(["skillgrid", verb, self._folder, *arguments])

    def on_job(self, verb: str) -> str:
        """Return a command that writes what the job made to the skill's folder."""
        evals = self.request.eval_arguments
        return shlex.join(["skillgrid", verb, self.job.id, self._folder, *evals])

    def on_models(self, verb: str, *arguments: str) -> str:
        assert self.job.plan is not None
        targets = self.job.plan.targets
        models = dict.fromkeys(("--model", target.model) for target in targets)
        agents = dict.fromkeys(
            tuple(agent_flags(target.client, target.program, target.subscription))
            for target in targets
        )
        if () in agents and len(agents) > 1:
            agents["--client", ClientName.GENERIC] = None
        flags = self._flags("assistant_model", "allow_unpriced", "concurrency", "max_output_tokens")
        return self.on_skill(verb, *chain(*models, *agents), *flags, *arguments)

    def experiment(self, verb: str, *arguments: str) -> str:
        """Return an `assess` or a `trim` under the job's own conditions."""
        flags = self._flags("margin", "judge", "max_turns", "skip_ungraded_checks")
        if isinstance(workspace := self.request.workspace, bool):
            flags.append("--workspace" if workspace else "--no-workspace")
        return self.on_models(verb, *self.request.eval_arguments, *flags, *arguments)

    @property
    def map_flags(self) -> list[str]:
        """The `--map` flags alone, for the commands to which `--suite` means something else."""
        pairs = pairwise(self.request.eval_arguments)
        return [word for pair in pairs if pair[0] == "--map" for word in pair]

    @property
    def competitor_flags(self) -> list[str]:
        competitors = self.job.plan.competitors if self.job.plan else []
        return [word for each in competitors for word in ("--competitor", each.skill_id)]

    def body_for(self, request_type: type[Spending]) -> dict[str, JsonValue]:
        """Return the job's own conditions, as far as another sort of request takes them."""
        names = request_type.model_fields.keys() - {"budget_usd", "max_calls"}
        body = self.request.model_dump(mode="json", include=names, exclude_defaults=True)
        if "competitors" in body and self.job.plan:
            body["competitors"] = [each.skill_id for each in self.job.plan.competitors]
        return body

    def to_add_probes(self, detail: str, triggers: int, non_triggers: int) -> SuggestedStep:
        flags = ["--trigger-probes", str(triggers), "--non-trigger-probes", str(non_triggers)]
        return SuggestedStep(
            code="generate_probes",
            detail=detail,
            command=self.on_skill("generate", "--mode", "append", *flags, *self.map_flags),
            suite_body={
                "mode": "append",
                "trigger_probes": triggers,
                "non_trigger_probes": non_triggers,
            },
        )

    def after_early_end(self, verb: str, path: str) -> SuggestedStep:
        """Return the step for a job that its budget, a limit, a cancel or a fault ended."""
        body = self.request.model_dump(mode="json", exclude_defaults=True, exclude={"max_calls"})
        flags = [*self._flags("tasks", "guidance"), *self.competitor_flags]
        match self.job.error and self.job.error.code:
            case FaultCode.BUDGET_EXHAUSTED:
                budget_usd = round(_MORE_BUDGET * self.job.estimate.budget_usd, 2)
                body["budget_usd"] = budget_usd
                flags += ["--budget", f"{budget_usd:g}"]
                detail = f"Start it again, with a budget of {dollars(budget_usd)}."
            case FaultCode.CALL_LIMIT:
                detail = "Raise the limit that ended it, and start it again."
            case FaultCode.CANCELLED:
                detail = "Start it again."
            case _:
                detail = "Mend the fault that ended it, and start it again."
        command = self.experiment(verb, *flags)
        return SuggestedStep(
            code="start_again", detail=detail, command=command, request=post(path, body)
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
            command=self.on_skill("generate", *flags, *self.map_flags),
            request=post(f"/v1/suites/{suite_id}/generate", body) if suite_id else None,
            suite_body=None if suite_id else body,
        )

    @property
    def _folder(self) -> str:
        return path_argument(self.request.path) if self.request.path else "SKILL_FOLDER"

    def _flags(self, *names: str) -> list[str]:
        """Return the flags for those of these fields that the request has set."""
        flags = []
        given = self.request.model_dump(include=set(names), exclude_defaults=True)
        for name, value in given.items():
            flag = f"--{name.replace('_', '-')}"
            flags += [flag] if value is True else [flag, str(value)]
        return flags


def post(path: str, body: dict[str, JsonValue] | None = None) -> StepRequest:
    return StepRequest(method="POST", path=path, body=body)
