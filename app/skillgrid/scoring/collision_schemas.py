"""What a search for collisions is given, and what it finds."""

from enum import StrEnum
from typing import Literal

from skillgrid.kit.schema import Output
from skillgrid.kit.terms import JobType, ListedAs, ProgramName
from skillgrid.llm.faults import Fault
from skillgrid.scoring.next_step_schemas import SuggestedStep
from skillgrid.scoring.schemas import Finding
from skillgrid.scoring.stats.schemas import Figure


class RequestSource(StrEnum):
    """Where a skill's own requests came from. `generated` ones are model-labelled."""

    PROBES = "probes"
    EVALS = "evals"
    GENERATED = "generated"
    NONE = "none"


class CatalogSkill(Output):
    """A skill in the catalog, and the requests that are meant for it."""

    skill_id: str
    slug: str
    name: str
    """As the catalog lists it. Skills of one name are listed under their slugs."""
    renamed_from: str | None = None
    path: str | None = None
    source: RequestSource
    request_keys: list[str] = []
    error: Fault | None = None
    """Why no requests could be generated."""
    suite_id: str | None = None
    """Its suite with the most probes."""
    can_be_optimized: bool = False
    """Whether that suite has enough probes of both kinds."""

    @property
    def awaits_requests(self) -> bool:
        return self.source is RequestSource.GENERATED and not (self.request_keys or self.error)


class LeftOutSkill(Finding):
    """A skill that is not in the catalog."""

    skill_id: str
    slug: str


class TakenRequest(Output):
    key: str
    prompt: str
    trials: int
    """Those in which the other skill took it."""
    graded: int
    trial_id: str
    """One of them."""
    model_labelled: bool
    claimed_by_both: bool


class SecondLook(Output):
    """Fresh trials of the requests that were taken."""

    trials: int
    """Those in which the other skill took them again."""
    graded: int


class SkillPair(Output):
    """The requests of one skill that another took, on one target."""

    target: str
    expected: str
    taken_by: str
    """Slugs, or the name of a skill that is built into the program."""
    built_in: bool
    trials: int
    """Those that it took. Neither this nor `share` counts the second look."""
    share: Figure
    """Of the graded trials of all the expected skill's requests."""
    second_look: SecondLook | None
    """Null if the first trials were enough, or there was no room for more."""
    verdict: Literal["collision", "stray", "undecided"]
    listed_as: ListedAs | None
    """The least that the model was shown of the expected skill."""
    requests: list[TakenRequest]


class SkillRouting(Output):
    skill: str
    won: Figure
    """The share of its own requests' graded trials that it took."""
    taken_by_others: int
    untaken: int
    ungraded: int
    """Trials, with those that were never made."""
    listed_as: ListedAs | None
    """The least that the model was shown of it."""


class TargetRouting(Output):
    target: str
    routed_rightly: Figure
    """The share of graded trials that went to a skill which claims the request."""
    ungraded: int
    """Trials, with those that were never made."""
    faults: dict[str, int]
    """The trials that each cause left ungraded."""
    never_win: list[str]
    """The skills that took none of their own requests."""
    skills: list[SkillRouting]


class SharedRequest(Output):
    key: str
    prompt: str
    skills: list[str]


class ProgramListing(Output):
    """What a program would show of this catalog, going by our imitation of it."""

    program: ProgramName
    model: str
    """Programs size their catalogs by the model."""
    shows_descriptions: bool
    """If not, `name_only` is empty, as no budget is the cause."""
    cut: list[str]
    name_only: list[str]
    absent: list[str]


class MendedPair(Output):
    target: str
    expected: str
    taken_by: str


class CollisionStep(SuggestedStep):
    """Something that would mend or settle what was found."""

    mends: list[MendedPair] = []
    """The collisions that it is for. Empty if it is only for a skill that never wins."""


class Collisions(Output):
    type: Literal[JobType.COLLISIONS] = JobType.COLLISIONS
    conclusion: Literal["collisions", "none_found", "inconclusive"]
    summary: str
    pairs: list[SkillPair]
    """The collisions, worst first."""
    strays: list[SkillPair]
    """The pairs that chance could explain, or that are undecided."""
    targets: list[TargetRouting]
    skills: list[CatalogSkill]
    left_out: list[LeftOutSkill]
    shared_requests: list[SharedRequest]
    """Each is asked once, and counts for every skill that claims it."""
    listings: list[ProgramListing]
    next_steps: list[CollisionStep]
    warnings: list[str]
