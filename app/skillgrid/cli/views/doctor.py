"""The doctor's findings, for people."""

from collections import Counter
from collections.abc import Sequence

from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from skillgrid.cli.terminal import labelled, plain
from skillgrid.doctor.schemas import CheckupFinding, FindingStatus
from skillgrid.kit.text import count, dollars
from skillgrid.spending.schemas import Estimate

_STYLES = {
    FindingStatus.OK: "green",
    FindingStatus.WARNING: "yellow",
    FindingStatus.FAILED: "red",
    FindingStatus.SKIPPED: "dim",
}


def findings_text(findings: Sequence[CheckupFinding]) -> Table:
    status, name, text = Column(no_wrap=True), Column(no_wrap=True), Column(overflow="fold")
    table = Table.grid(status, name, text, padding=(0, 2))
    for finding in findings:
        about = labelled(finding.about or "", simulated=finding.simulated).strip()
        said_already = not finding.simulated and finding.found.startswith(f"{about} ")
        lines = [plain(finding.found if said_already or not about else f"{about}: {finding.found}")]
        if finding.detail:
            lines.append(plain(finding.detail, "dim"))
        if finding.mend:
            lines.append(Text.assemble(("Mend: ", "bold"), plain(finding.mend)))
        table.add_row(
            plain(finding.status, _STYLES.get(finding.status, "")),
            plain(finding.name.replace("_", " ")),
            Group(*lines),
        )
    return table


def offer_text(estimate: Estimate) -> Text:
    models = ", ".join(line.model for line in estimate.breakdown)
    price = f"about {dollars(estimate.known_cost_usd)}"
    if estimate.unpriced_models:
        price += f", and an unknown amount for {', '.join(estimate.unpriced_models)}"
    return plain(f"Trying {models} takes {count(estimate.max_calls, 'tiny call')}, for {price}.")


def tally_text(findings: Sequence[CheckupFinding]) -> Text:
    tally = Counter(finding.status for finding in findings)
    failures, warnings = tally[FindingStatus.FAILED], tally[FindingStatus.WARNING]
    return plain(f"{count(failures, 'failure')}, {count(warnings, 'warning')}.", "bold")
