"""Readers that find a prompt's parts in a call, for scripts."""

import json
import re
from contextlib import suppress
from typing import Literal, NamedTuple

from skillgrid.simulator.exchange import Call

LABEL = "[simulated]"
_FILLER_WORDS = frozenset(
    """about all and any are but can could does for from has have how into its just need not one
    our out please that the them then there this use used user want what when which who why will
    with would you your""".split()  # noqa: SIM905
)

# What programs and their imitations put in the user's turn, beside the user's words.
_CONTEXT = re.compile(
    r"(?s)<(system-reminder|skill|environment_context|session_context)\b.*?</\1>\s*"
    r"|\A# AGENTS\.md.*?</INSTRUCTIONS>\s*"
)
# Claude Code's system message, which joins the user's turn in a format that has no place for it.
_ENVIRONMENT = re.compile(r"(?s)\n{0,2}# Environment\n.*Skill tool.*")
_LOADED_BY_USER = (
    re.compile(r"(?s)This skill is loaded\. Follow its instructions\.(.*)"),
    re.compile(r"(?s)</command-name>\s*(?:<command-args>.*?</command-args>\s*)?(.*)"),
    re.compile(r"(?s)<skill>\s*<name>[^\n]*</name>\s*<path>[^\n]*</path>(.*)"),
    re.compile(r"(?s)@\S+/SKILL\.md:\n(.*)\n--- "),
)
# Claude Code gives no paths to tell its own skills by. It lists them last, in this order.
_CLAUDE_CODES_OWN = """dataviz update-config keybindings-help code-review simplify
    fewer-permission-prompts loop claude-api workflow-authoring run plugin-authoring init
    security-review""".split()  # noqa: SIM905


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
    """Return the user's first words, without what a client or a program put beside them."""
    return next(iter(_said_in(call)), "")


def catalog_in(call: Call) -> list[ListedSkill]:
    """Return the skills that are listed, less those that are built into a program."""
    if xml := tagged("available_skills", call.system):
        entries = re.findall(r"(?s)<skill>(.*?)</skill>", xml)
        skills = [
            ListedSkill(*(tagged(tag, entry) for tag in ListedSkill._fields)) for entry in entries
        ]
    elif "Skill" in call.tools:
        skills = _claude_codes_catalog(call)
    else:
        skills = _codexs_catalog(call)
    return [each for each in skills if not re.search(r"/(?:\.system|builtin)/", each.location)]


def preloaded_in(call: Call) -> str:
    """Return the text that starts with a skill which was loaded before the model was asked."""
    for text in (f"{call.system}\n{call.prompt}", *call.later_prompts):
        for pattern in _LOADED_BY_USER:
            if found := pattern.search(text):
                return _ENVIRONMENT.sub("", found[1])
    return ""


def fetched_in(call: Call) -> str:
    """Return what the model's first tool call brought, without a program's wrapping."""
    if "Skill" in call.tools and (later := _said_in(call)[1:]):
        return later[0]
    result = call.tool_results[0]
    with suppress(ValueError, TypeError, KeyError):
        result = str(json.loads(result)["output"])
    return re.sub(r"\A(?:.+\n){1,5}?Output:\n", "", result)


def _said_in(call: Call) -> list[str]:
    texts = (call.prompt, *call.later_prompts)
    bare = (_ENVIRONMENT.sub("", _CONTEXT.sub("", text)) for text in texts)
    return [text for text in bare if text]


def _claude_codes_catalog(call: Call) -> list[ListedSkill]:
    # By the model, it is in the user's turn or in a system message among the turns.
    sent = b"\n".join(block.content for block in call.blocks).decode(errors="replace")
    found = re.search(r"Skill tool[^\n]*\n\n(- .+(?:\n.+)*)", sent)
    bullets = re.findall(r"(?m)^- (.+?)(?:: (.*))?$", found[1] if found else "")
    for name in reversed(_CLAUDE_CODES_OWN):
        if bullets and bullets[-1][0] == name:
            bullets.pop()
    return [ListedSkill(name, description, "") for name, description in bullets]


def _codexs_catalog(call: Call) -> list[ListedSkill]:
    catalog = tagged("skills_instructions", call.system)
    roots = dict(re.findall(r"(?m)^- `(\w+)` = `(.+)`$", catalog))
    skills = []
    for name, description, path in re.findall(r"(?m)^- (.+?): (.*?) ?\(file: (.+)\)$", catalog):
        alias, slash, rest = path.partition("/")
        skills.append(ListedSkill(name, description, roots.get(alias, alias) + slash + rest))
    return skills
