"""What the API says of a model or a program before a run names it."""

from skillgrid.kit.schema import Output
from skillgrid.kit.terms import ProgramName


class ModelCheck(Output):
    name: str
    usable: bool
    """False if a run that names it would be refused."""
    code: str | None
    """Null if nothing is wrong. Of one that is not usable, the code of that refusal. Of one that
    is, `not_listed`, `no_price` or `retired`."""
    detail: str | None
    nearest: list[str]
    """Known names that may have been meant, the likeliest first."""


class ProgramAvailability(Output):
    name: ProgramName
    """What to put in a target's `program`."""
    title: str
    usable: bool
    """Whether it is installed on the server, and there is a sandbox for it."""
    detail: str | None
    """Why it is not."""
