"""What a user must be told of work that is done on a subscription."""

from collections.abc import Iterable, Iterator

from skillgrid.attempts.subscription import DRIVERS
from skillgrid.kit.terms import ProgramName


def remarks_on(models: Iterable[str]) -> Iterator[str]:
    """Yield, for each program that these models name, its cost and what is unknown of it."""
    for name in dict.fromkeys(model.partition("/")[0] for model in models):
        driver = DRIVERS[ProgramName(name)]
        remark = (
            f"{driver.program.title} runs on your subscription, outside Skillgrid's sandbox. Its"
            " cost is unknown and no budget caps it: it uses your plan's allowance, and any extra"
            f" usage that you have turned on. Not isolated: {driver.not_isolated}. What it lists of"
            " a skill is not seen, and is inferred from our imitation of it."
        )
        yield f"{remark} It {driver.blind_spot}." if driver.blind_spot else remark
