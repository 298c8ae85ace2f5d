"""The default script. It decides from the request alone, so editing a skill changes the grid.

It counts shared words and understands nothing: it shows the plumbing, and measures no skill.
"""

import json
import re
import shlex

from skillgrid.simulator.assistant_replies import assistant_reply
from skillgrid.simulator.coverage_replies import asks_for_coverage, coverage_reply
from skillgrid.simulator.doctor_replies import doctor_reply, is_doctors
from skillgrid.simulator.exchange import Call, Completion, JsonObject, ToolUse
from skillgrid.simulator.reading import (
    LABEL,
    ListedSkill,
    catalog_in,
    expectations_in,
    fenced,
    fetched_in,
    keywords,
    preloaded_in,
    request_in,
    role_of,
    rules_in,
    tagged,
)

# By a word in the model's name: the shared words that it needs to fire, and the rules it heeds.
_PROFILES = {"eager": (1, 5), "wary": (3, 7)}
_DEFAULT_PROFILE = (2, 6)


def default_script(call: Call) -> Completion:
    if is_doctors(call):
        return doctor_reply(call)
    match role_of(call):
        case "assistant" if asks_for_coverage(call):
            return Completion(json.dumps(coverage_reply(call)))
        case "judge":
            return Completion(json.dumps(_verdict(call)))
        case "assistant":
            return Completion(json.dumps(assistant_reply(call)))
        case "user":
            return Completion(f"{LABEL} {fenced('facts', call.system)[0]}")
    return _attempt(call)


def load(call: Call, skill: ListedSkill) -> Completion:
    """Ask for a skill, in the way that the call's client or program offers."""
    if "Skill" in call.tools:
        return Completion(tool_uses=[ToolUse("Skill", {"skill": skill.name})])
    if "activate_skill" in call.tools:
        return Completion(tool_uses=[ToolUse("activate_skill", {"name": skill.name})])
    command = shlex.join(["cat", skill.location])
    if "exec_command" in call.tools:
        return Completion(tool_uses=[ToolUse("exec_command", {"cmd": command})])
    if "exec" in call.tools:
        script = f"text((await tools.exec_command({json.dumps({'cmd': command})})).output)"
        # Only Responses has tools that take plain text.
        given = script if call.api == "responses" else {"input": script}
        return Completion(tool_uses=[ToolUse("exec", given)])
    return Completion(tool_uses=[ToolUse("shell", {"command": command})])


def _attempt(call: Call) -> Completion:
    profiles = (each for word, each in _PROFILES.items() if word in call.model)
    words_needed, rules_heeded = next(profiles, _DEFAULT_PROFILE)
    asked = keywords(request_in(call)).keys()

    def shared(text: str) -> int:
        return len(asked & keywords(text).keys())

    def fits(skill: ListedSkill) -> bool:
        # A name has few words, so where nothing else is shown, one is enough.
        if not skill.description:
            return shared(skill.name) > 0
        return shared(skill.description) >= words_needed

    loaded = preloaded_in(call)
    fitting = filter(fits, catalog_in(call))
    best = max(fitting, key=lambda skill: shared(skill.description or skill.name), default=None)
    if best and not loaded:
        if not call.tool_results:
            return load(call, best)
        loaded = fetched_in(call)
    elif not call.tools and shared(tagged("description", call.system)) >= words_needed:
        loaded = call.system
    if not loaded:
        return Completion(f"{LABEL} An answer with no skill.")
    heeded = "".join(f"\n- {rule}" for rule in rules_in(_body(loaded))[:rules_heeded])
    return Completion(f"{LABEL} An answer that follows these rules:{heeded}")


def _body(loaded: str) -> str:
    bare = re.split("</(?:skill|system-reminder)>", loaded)[0].strip()
    bare = re.sub(r"(?s)\A(?:---\n.*?\n---\n|[^\n]*/skills/[^\n]*)", "", bare)
    return tagged("skill_instructions", loaded) or tagged("instructions", loaded) or bare


def _verdict(call: Call) -> JsonObject:
    answer = "\n".join([*fenced("material", call.prompt), fenced("answer", call.prompt)[-1]])
    rules = rules_in("".join(fenced("instructions", call.system)))
    skipped = [rule for rule in rules if rule not in answer]
    reasoning = f"{LABEL} The answer follows {len(rules) - len(skipped)} of {len(rules)} rules."
    if not rules:
        reasoning = f"{LABEL} The checks are graded by the words that the answer shares with them."
    checks = []
    for index, expectation in enumerate(expectations_in(call)):
        wanted = keywords(expectation)
        found = [word for stem, word in wanted.items() if stem in keywords(answer)]
        evidence = f"{LABEL} The answer has the words: {', '.join(found) or 'none'}."
        checks.append(
            {"index": index, "evidence": evidence, "passed": 2 * len(found) > len(wanted)}
        )
    return {
        "reasoning": reasoning + (f" It skips: {skipped[0]}" if skipped else ""),
        "activated": len(skipped) < len(rules),
        "adherence": round(10 - 10 * len(skipped) / len(rules), 1) if rules else 10,
        "checks": checks,
    }
