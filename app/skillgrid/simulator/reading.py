"""Readers that find a prompt's parts in a call, for scripts."""

import re
from typing import Literal, NamedTuple

from skillgrid.simulator.exchange import Call

LABEL = "[simulated]"
_FILLER_WORDS = frozenset(
    """about all and any are but can could does for from has have how into its just need not one
    our out please that the them then there this use used user want what when which who why will
    with would you your""".split()  # noqa: SIM905
)


class ListedSkill(NamedTuple):
    name: str
    description: str
    location: str


def role_of(call: Call) -> Literal["target", "judge", "assistant", "user"]:
    if call.system.startswith("You play the user"):
        return "user"
    if call.system.startswith("You grade"):
        return "judge"
    return "assistant" if call.system.startswith("You help the author") else "target"


def fenced(label: str, text: str) -> list[str]:
    found = re.findall(rf"^<({label}-\w+)>\n(.*?)\n</\1>$", text, re.DOTALL | re.MULTILINE)
    return [content for _, content in found]


def expectations_in(call: Call) -> list[str]:
    unfenced = re.sub(r"(?ms)^<(\w+-\w{12})>$.*?^</\1>$", "", call.prompt)
    return re.findall(r"^\d+\. (.*)", unfenced, re.MULTILINE)


def keywords(text: str) -> dict[str, str]:
    """Return the text's words, less the filler, each under its stem."""
    words = re.findall(r"[^\W\d_]{3,}", text.casefold())
    return {word.removesuffix("s")[:5]: word for word in words if word not in _FILLER_WORDS}


def tagged(tag: str, text: str) -> str:
    found = re.search(rf"<{tag}\b[^>]*>(.*?)</{tag}>", text, re.DOTALL)
    return found[1].strip() if found else ""


def rules_in(instructions: str) -> list[str]:
    listed = re.findall(r"^\s*(?:[-*]|\d+\.) +(.+)", instructions, re.MULTILINE)
    return listed or [line for line in instructions.splitlines() if line.strip()]


def request_in(call: Call) -> str:
    """Return the user's first words, without what a client put beside them."""
    return re.sub(r"(?s)\A(?:<(system-reminder|skill)\b.*?</\1>\s*)*", "", call.prompt)


def catalog_in(call: Call) -> list[ListedSkill]:
    if xml := tagged("available_skills", call.system):
        entries = re.findall(r"(?s)<skill>(.*?)</skill>", xml)
        return [
            ListedSkill(*(tagged(tag, entry) for tag in ListedSkill._fields)) for entry in entries
        ]
    if "Skill" in call.tools:
        bullets = tagged("system-reminder", call.prompt)
    else:
        bullets = tagged("skills_instructions", call.system)
    found = re.findall(r"(?m)^- (.+?)(?:: (.*?))?(?: \(file: (\S+)\))?$", bullets)
    return [ListedSkill(*each) for each in found]
