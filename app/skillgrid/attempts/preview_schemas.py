"""The shape of a preview."""

from typing import Literal

from skillgrid.formats.lint import LintFinding
from skillgrid.kit.schema import Output
from skillgrid.kit.terms import ClientName, ListedAs

Status = Literal["whole", "capped", "squeezed", "name_only", "dropped", "hidden"]


class ClientPreview(Output):
    client: ClientName
    status: Status
    """Under a client that shuffles its catalog, with the skill last, which is the worst place."""
    listed_as: ListedAs | None = None
    """What a trial would record."""
    detail: str
    shown: str | None
    """What the model reads. Null if the skill is not in the catalog."""
    lost: str
    """The rest."""
    depends_on_order: bool
    """Whether more is shown when the skill is listed first."""
    max_description_chars: int | None
    max_catalog_size: int | None
    """In characters, or bytes for `codex`."""
    findings: list[LintFinding] = []
    """What lint says that this client's program does with the skill, its body included."""


class Preview(Output):
    name: str
    clients: list[ClientPreview]
