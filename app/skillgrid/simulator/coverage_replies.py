"""The default script's reading of which tasks bear on which sections: by the words they share."""

from skillgrid.simulator.exchange import Call, JsonObject
from skillgrid.simulator.reading import fenced, keywords

_SHARED_WORDS = 2


def asks_for_coverage(call: Call) -> bool:
    return '"bearings"' in call.system


def coverage_reply(call: Call) -> JsonObject:
    sections = [keywords(text).keys() for text in fenced("section", call.prompt)]
    bearings = []
    for task, text in enumerate(fenced("task", call.prompt), 1):
        words = keywords(text.replace("\nCheck: ", " ")).keys()
        numbers = [n for n, own in enumerate(sections, 1) if len(own & words) >= _SHARED_WORDS]
        bearings.append({"task": task, "sections": numbers})
    return {"bearings": bearings}
