"""Scripts for the simulator, a role at a time."""

import json
from dataclasses import replace

from skillgrid.simulator.exchange import Completion, ToolUse
from skillgrid.simulator.reading import expectations_in, fenced, role_of

ACTIVATE = Completion(tool_uses=[ToolUse("activate_skill", {"name": "tea-timer"})])


def is_model(call, name):
    return call.model == name.partition("/")[2]


def fires(call):
    wants_skill = "activate_skill" in call.tools and not call.tool_results
    return ACTIVATE if wants_skill else Completion(f"80 °C for 2 minutes, says {call.wire}.")


def dormant(_call):
    return Completion("Oil the chain.")


def sensible(call):
    return fires(call) if "tea" in call.prompt else dormant(call)


def verdict(adherence=9, activated=True, passed=()):
    checks = [
        {"index": index, "evidence": "80 °C", "passed": each, "weak": None}
        for index, each in enumerate(passed)
    ]
    fields = {"activated": activated, "adherence": adherence, "checks": checks}
    return Completion(json.dumps({"reasoning": "It gives both figures.", **fields}))


def approves(call):
    return verdict(
        activated="minutes, says" in call.prompt, passed=[True] * len(expectations_in(call))
    )


def theme(name="Vague description", trials=("T1",), impact="high"):
    edit = "Name the kinds of tea in the description."
    return {
        "name": name,
        "impact": impact,
        "score": "discovery_fidelity",
        "edit": edit,
        "trials": trials,
    }


def diagnosis(*themes):
    themes = themes or (theme("Buried rule", impact="low"), theme())
    return Completion(json.dumps({"summary": "The description is vague.", "themes": themes}))


def says(**fields):
    return Completion(json.dumps(fields))


def writes_cases(writer, not_for_skill, not_outcomes=()):
    """An assistant that writes cases as `writer` does, and then takes its second look."""

    def reply_to(call):
        if '"for_skill"' not in call.system:
            return writer(call) if callable(writer) else writer
        requests = enumerate(fenced("request", call.prompt), 1)
        expectations = enumerate(fenced("expectation", call.prompt), 1)
        return says(
            requests=[{"number": n, "for_skill": r not in not_for_skill} for n, r in requests],
            expectations=[
                {"number": n, "kind": "ceremony" if e in not_outcomes else "outcome"}
                for n, e in expectations
            ],
        )

    return reply_to


def uses(tool, **arguments):
    return Completion(tool_uses=[ToolUse(tool, arguments)])


def script(target=sensible, judge=approves, assistant=None, user=None, **changes):
    """Each role is a reply, or a function from the call to one. `changes` apply to every reply."""
    roles = {"target": target, "judge": judge, "assistant": assistant or diagnosis(), "user": user}

    def reply_to(call):
        role = roles[role_of(call)]
        return replace(role(call) if callable(role) else role, **changes)

    return reply_to


def in_turn(*replies):
    """One reply a call. The last one is repeated."""
    remaining = list(replies)

    def reply_to(call):
        reply = remaining.pop(0) if len(remaining) > 1 else remaining[0]
        return reply(call) if callable(reply) else reply

    return reply_to


def agent(*moves, answer="Done."):
    """Makes one move a turn in every conversation, and then answers."""

    def reply_to(call):
        turn = len(call.tool_results)
        move = moves[turn] if turn < len(moves) else Completion(answer)
        return move(call) if callable(move) else move

    return reply_to


def writes(path, content):
    return uses("write_file", path=path, content=content)


def shell(command):
    return uses("shell", command=command)


def exec_command(cmd):
    """As `shell`, under Codex."""
    return uses("exec_command", cmd=cmd)


def patches(*lines):
    return uses("apply_patch", input="\n".join(["*** Begin Patch", *lines, "*** End Patch"]))


def writes_under(client, path, content):
    if client == "codex":
        return patches(f"*** Add File: {path}", *(f"+{line}" for line in content.splitlines()))
    if client == "generic":
        return writes(path, content)
    return uses(
        "Write" if client == "claude-code" else "write_file", file_path=path, content=content
    )


def calls_to(simulator, role):
    return [call for call in simulator.calls if role_of(call) == role]
