"""The budget of a command whose paid work is gated by the server as it is started."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from rich.console import Console

from skillgrid.batches.schemas import Batch
from skillgrid.cli.exits import reporting_problems
from skillgrid.cli.gate import Consent, pass_gate
from skillgrid.cli.session import Session, open_session
from skillgrid.cli.terminal import console, print_all, warn
from skillgrid.cli.views.jobs import ending_text
from skillgrid.cli.views.report import estimate_summary
from skillgrid.cli.watching import watch_or_cancel
from skillgrid.client import CostConfirmationRequired
from skillgrid.client.replies import read_reply
from skillgrid.jobs.schemas import Job
from skillgrid.runs.schemas import Run
from skillgrid.spending.schemas import Estimate, Spend

_Work = TypeVar("_Work", Job, Run, Batch)


@dataclass
class CommandBudget:
    """The one budget that pays for whatever a command starts."""

    out: Console
    session: Session
    consent: Consent
    yes: bool
    spends: list[Spend] = field(default_factory=list, init=False)
    """Those of the jobs that have ended."""
    _share_usd: float | None = field(default=None, init=False)
    """Set while a total has been agreed to: the most that the server gives any one part of it."""

    def agree_to_all(self, estimates: Sequence[Estimate]) -> None:
        """Put the total through the gate. What is started after this asks no more."""
        self.consent = pass_gate(self.out, estimates, self.consent, yes=self.yes)
        self._share_usd = max(estimate.budget_usd for estimate in estimates)

    def start(self, path: str, shape: type[_Work], body: dict[str, Any]) -> _Work:
        """Start paid work, and put the gate's question to the user if the server refuses it."""
        body = {name: value for name, value in body.items() if value is not None}
        if self._share_usd is not None:
            return self._start_part(path, shape, body, self._share_usd)
        try:
            reply = self.session.api.send("POST", path, body=body | self.consent.fields())
        except CostConfirmationRequired as refusal:
            self._announce(refusal.estimate)
            agreed = pass_gate(self.out, [refusal.estimate], self.consent, yes=self.yes)
            return self.session.api.post(path, shape, body | agreed.fields())
        work = read_reply(shape, reply.json())
        # With no idempotency key, only a retry is ever answered with earlier work.
        if reply.headers.get("Idempotent-Replayed") == "true":
            self.out.print(f"It has been retried already, as {work.id}. Nothing more is spent.")
        else:
            self._announce(work.estimate)
        return work

    def _start_part(
        self, path: str, shape: type[_Work], body: dict[str, Any], share_usd: float
    ) -> _Work:
        consent = self.consent
        if consent.budget_usd is not None:
            # The total may be over the server's ceiling for one job.
            consent = replace(consent, budget_usd=min(consent.budget_usd, share_usd))
        work = self.session.api.post(path, shape, body | consent.fields())
        for warning in work.estimate.warnings:
            warn(self.out, warning)
        return work

    def _announce(self, estimate: Estimate) -> None:
        for warning in estimate.warnings:
            warn(self.out, warning)
        self.out.print(estimate_summary([estimate]))

    def run_job(self, path: str, body: dict[str, Any]) -> Job:
        """Start a job, follow it to its end, and take its cost from the budget."""
        job = self.start(path, Job, body)
        watch_or_cancel(self.out, self.session, job.id)
        job = self.session.api.get_job(job.id)
        self.consent = self.consent.after(job.spend)
        self.spends.append(job.spend)
        print_all(self.out, ending_text(job))
        return job


@contextmanager
def open_budget(
    server: str | None,
    budget_usd: float | None,
    allow_unpriced: bool,
    yes: bool,
    as_json: bool,
    subscription: bool,
) -> Iterator[CommandBudget]:
    with (
        reporting_problems(),
        open_session(server, worker=True, subscription=subscription) as session,
    ):
        yield CommandBudget(
            console(stderr=as_json), session, Consent(budget_usd, allow_unpriced), yes
        )
