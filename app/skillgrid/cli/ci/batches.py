"""A CI job's runs as a batch. They carry their cases, so a large repository's take several."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rich.console import Console

from skillgrid.cli.batching import CommandBatch, announce
from skillgrid.cli.exits import ExitCode
from skillgrid.cli.gate import Consent
from skillgrid.cli.preparing import PreparedRun
from skillgrid.cli.pricing import PricedBatch, price_batches
from skillgrid.cli.session import Session
from skillgrid.cli.terminal import warn
from skillgrid.client import CostConfirmationRequired
from skillgrid.kit.terms import RunStatus
from skillgrid.runs.schemas import Run

_WORST_FIRST = (ExitCode.FAILED, ExitCode.INCONCLUSIVE, ExitCode.PASSED)


@dataclass
class CiBatches:
    out: Console
    session: Session
    consent: Consent
    """What is left of it."""
    stopped: bool = False
    """Whether the command was interrupted, lost its server or spent its budget."""

    def price(self, runs: Sequence[PreparedRun]) -> list[PricedBatch]:
        requests = [each.request for each in runs]
        return price_batches(self.session.api, requests, self.consent.fields())

    def announce(self, runs: Sequence[PreparedRun], *, capped: bool = True) -> list[PricedBatch]:
        batches = self.price(runs)
        priced = [
            replace(runs[batch.positions[run.position]], estimate=run.estimate)
            for batch in batches
            for run in batch.estimate.runs
        ]
        announce(self.out, priced, [batch.estimate for batch in batches], capped=capped)
        return batches

    def run(
        self, prepared: Sequence[PreparedRun], batches: Sequence[PricedBatch], *, in_full: bool
    ) -> tuple[list[Run | None], ExitCode]:
        """Return the runs as far as they were started, and the worst result."""
        runs: list[Run | None] = []
        codes = []
        for positions, _ in batches:
            own = [prepared[at] for at in positions]
            fields = {"webhook": "runs", **self.consent.fields()}
            command = CommandBatch(self.out, self.session, own, fields)
            try:
                batch = command.show_each_run(as_json=False) if in_full else command.show_progress()
            except CostConfirmationRequired:
                # The whole passed the gate, so money has been spent, and there must be reports.
                warn(self.out, "Earlier runs left too little of the budget. Raise --budget.")
                batch = None
            codes.append(command.exit_code(batch))
            runs += command.runs
            if batch and not in_full:
                runs += map(self.session.api.get_run, batch.run_ids)
            if batch is None or batch.status is RunStatus.CANCELLED:
                self.stopped = True
                codes.append(ExitCode.INCONCLUSIVE)
                break
            self.consent = self.consent.after(batch.spend)
        return runs, min(codes, key=_WORST_FIRST.index)
