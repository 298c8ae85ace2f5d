"""The shape of a catalog's use."""

from skillgrid.kit.schema import Output
from skillgrid.kit.terms import ProgramName


class CatalogUse(Output):
    program: ProgramName
    model: str
    """The budget depends on it."""
    skills: int
    """How many the program would list, given room."""
    shows_descriptions: bool
    tokens: int
    """An estimate, of what it would list of those skills' names and descriptions, given room."""
    budget: int | None
    """In characters, or bytes for `codex`. Null if the program has none, as are the sizes."""
    size: int | None
    """What the whole catalog needs, with the program's own skills."""
    built_in_size: int | None
    name_only: list[str]
    """The paths of the skills that lose their description to the budget."""
    left_out: list[str]
    """Those of the skills that the budget has no room for at all."""
