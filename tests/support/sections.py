"""A skill with sections, and a model whose answer has a word for each one that it was given."""

import re

from skillgrid.simulator.default_script import default_script
from skillgrid.simulator.exchange import Completion
from skillgrid.simulator.reading import preloaded_in, role_of
from tests.support.samples import skill_md, task

# The first two say the same thing. No task has the words of the last.
SECTIONS = {
    "Water": "For green tea leaves, say HOT.",
    "Again": "Once more, for green tea leaves, say HOT.",
    "Time": "When asked about green tea, say LONG.",
    "Manners": "Talk of green tea politely.",
    "Kettles": "Descale kettles monthly.",
}
TASKS = [
    task(*({"type": "contains", "text": word} for word in ("HOT", "LONG")), prompt=prompt)
    for prompt in ("Brewing green tea?", "Steeping green tea?")
]


def with_sections(*headings):
    return skill_md(body="\n\n".join(f"## {each}\n\n{SECTIONS[each]}" for each in headings))


def obedient(call):
    if role_of(call) != "target":
        return default_script(call)
    return Completion(" ".join(["So:", *re.findall(r"say ([A-Z]+)\.", preloaded_in(call))]))
