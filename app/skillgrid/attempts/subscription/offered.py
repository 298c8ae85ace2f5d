"""What a signed-in program is given of a trial's skills, and what it likely shows of them."""

from skillgrid.attempts.catalog_limits import shown_of
from skillgrid.attempts.listing import listed_as
from skillgrid.attempts.offer import Offer
from skillgrid.attempts.programs.base import Program
from skillgrid.attempts.subscription.disarming import disarmed
from skillgrid.attempts.workspace.tree import file_node
from skillgrid.formats.readings import READERS
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import ListedAs


def given_file(program: Program, skill: Skill) -> bytes | None:
    """Return the skill's main file as the program gets it, or None if it is withheld."""
    path = program.skill_location.path(skill, skill.main_path)
    node = disarmed({path: file_node(skill.files[skill.main_path])}).get(path)
    return node.data if node else None


def why_not_testable(program: Program, offer: Offer) -> str | None:
    """Return why the trial would be of something other than the skill as it is written."""
    skill = offer.skill
    if not (offer.forced or skill in offer.listed):
        return None
    if (data := given_file(program, skill)) is None:
        return "its frontmatter may set allowed-tools or model in a way that cannot be turned off"
    given, written = READERS[program.name](data), skill.readings[program.name]
    is_reworded = given.description != written.description
    if not offer.forced and (
        is_reworded or given.text("when_to_use") != written.text("when_to_use")
    ):
        return "its description has a part that could be read as the key allowed-tools"
    return None


def inferred_listing(program: Program, offer: Offer, model: str) -> ListedAs:
    """No stream shows the catalog, so this goes by the program's imitation."""
    catalog = program.imitation.limits.catalog(offer.listed, model, None)
    return listed_as(offer.skill, shown_of(offer.skill, catalog))
