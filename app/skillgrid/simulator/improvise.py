"""The default script. It decides from the request alone, so editing a skill changes the grid.

It counts shared words and understands nothing: it shows the plumbing, and measures no skill.
"""

import json
import re
from typing import Literal

from skillgrid.simulator.exchange import Answer, Call, Json, ToolUse

_LABEL = "[simulated]"
_FILLER_WORDS = frozenset(
    """about all and any are but can could does for from has have how into its just need not one
    our out please that the them then there this use used user want what when which who why will
    with would you your""".split()  # noqa: SIM905
)
# By a word in the model's name: the shared words that it needs to fire, and the rules it heeds.
_TEMPERAMENTS = {"eager": (1, 5), "wary": (3, 7)}
_USUAL_TEMPERAMENT = (2, 6)


def role_of(call: Call) -> Literal["target", "judge", "assistant"]:
    if call.system.startswith("You grade"):
        return "judge"
    return "assistant" if call.system.startswith("You help the author") else "target"


def fenced(label: str, text: str) -> list[str]:
    found = re.findall(rf"^<({label}-\w+)>\n(.*?)\n</\1>$", text, re.DOTALL | re.MULTILINE)
    return [content for _, content in found]


def expectations_in(call: Call) -> list[str]:
    after_answer = call.prompt.rpartition("</answer-")[2]
    return re.findall(r"^\d+\. (.*)", after_answer, re.MULTILINE)


def improvise(call: Call) -> Answer:
    match role_of(call):
        case "judge":
            return Answer(json.dumps(_verdict(call)))
        case "assistant":
            return Answer(json.dumps(_diagnosis(call)))
    return _attempt(call)


def _words(text: str) -> dict[str, str]:
    """Each telling word, under its stem."""
    words = re.findall(r"[^\W\d_]{3,}", text.casefold())
    return {word.removesuffix("s")[:5]: word for word in words if word not in _FILLER_WORDS}


def _tagged(tag: str, text: str) -> str:
    found = re.search(rf"<{tag}\b[^>]*>(.*?)</{tag}>", text, re.DOTALL)
    return found[1].strip() if found else ""


def _rules(instructions: str) -> list[str]:
    listed = re.findall(r"^\s*(?:[-*]|\d+\.) +(.+)", instructions, re.MULTILINE)
    return listed or [line for line in instructions.splitlines() if line.strip()]


def _attempt(call: Call) -> Answer:
    temperament = (each for word, each in _TEMPERAMENTS.items() if word in call.model)
    words_needed, rules_heeded = next(temperament, _USUAL_TEMPERAMENT)
    shared = _words(call.prompt).keys() & _words(_tagged("description", call.system)).keys()
    fires = len(shared) >= words_needed or "This skill is loaded" in call.system
    if fires and "activate_skill" in call.tools and not call.tool_results:
        return Answer(tool_uses=[ToolUse("activate_skill", {"name": _tagged("name", call.system)})])
    context = "\n".join([call.system, *call.tool_results])
    instructions = _tagged("skill_instructions", context) or _tagged("instructions", context)
    if not (fires and instructions):
        return Answer(f"{_LABEL} An answer with no skill.")
    heeded = "".join(f"\n- {rule}" for rule in _rules(instructions)[:rules_heeded])
    return Answer(f"{_LABEL} An answer that follows these rules:{heeded}")


def _verdict(call: Call) -> Json:
    answer = fenced("answer", call.prompt)[-1]
    rules = _rules("".join(fenced("instructions", call.system)))
    skipped = [rule for rule in rules if rule not in answer]
    reasoning = f"{_LABEL} The answer follows {len(rules) - len(skipped)} of {len(rules)} rules."
    checks = []
    for index, expectation in enumerate(expectations_in(call)):
        wanted = _words(expectation)
        found = [word for stem, word in wanted.items() if stem in _words(answer)]
        evidence = f"{_LABEL} The answer has the words: {', '.join(found) or 'none'}."
        checks.append(
            {"index": index, "evidence": evidence, "passed": 2 * len(found) > len(wanted)}
        )
    return {
        "reasoning": reasoning + (f" It skips: {skipped[0]}" if skipped else ""),
        "activated": len(skipped) < len(rules),
        "adherence": round(10 - 10 * len(skipped) / len(rules), 1) if rules else 10,
        "checks": checks,
    }


def _diagnosis(call: Call) -> Json:
    described = _words("".join(fenced("description", call.prompt)))
    trials = re.findall(
        r"^Trial (T\d+), (.*?)(?=^Trial T|\Z)", call.prompt, re.DOTALL | re.MULTILINE
    )

    def showing(sign: str) -> dict[str, str]:
        return {label: "".join(fenced("request", text)) for label, text in trials if sign in text}

    def quoted(requests: dict[str, str], *, in_description: bool) -> str:
        words = _words(" ".join(requests.values()))
        chosen = [word for stem, word in words.items() if (stem in described) == in_description]
        return ", ".join(f'"{word}"' for word in chosen[:3])

    missed, wrong = showing("did not fire"), showing("should not have")
    add = f"Add the users' own words to the description: {quoted(missed, in_description=False)}."
    narrow = f"Say in the description when {quoted(wrong, in_description=True)} is not enough."
    shorten = "Shorten the list of rules, or move those that matter most to its top."
    candidates = [
        ("Wording the description lacks", "high", "discovery_fidelity", add, missed),
        ("Fires on a near miss", "medium", "discovery_fidelity", narrow, wrong),
        ("Late rules are skipped", "medium", "instruction_adherence", shorten, showing("It skips")),
        ("Expectations not met", "high", "instruction_adherence", shorten, showing("Not met")),
    ]
    themes = [
        {"name": name, "impact": impact, "score": score, "edit": edit, "trials": list(shown)}
        for name, impact, score, edit, shown in candidates
        if shown
    ]
    names = "; ".join(str(theme["name"]).lower() for theme in themes)
    return {"summary": f"{_LABEL} The weak trials show this: {names}.", "themes": themes}
