"""What a scripted model says to each real program."""

import shlex

from tests.support.samples import CLAUDE, GEMINI, GPT
from tests.support.scripts import uses

OWN_MODELS = {"claude-code": CLAUDE, "codex": GPT, "gemini-cli": GEMINI}
PROGRAMS = list(OWN_MODELS)


def inside(program, model=None):
    """The `models` of a run."""
    return [{"model": model or OWN_MODELS[program], "program": program}]


def runs(command):
    """A move that gives the command to whichever shell the program offers."""

    def move(call):
        if "Bash" in call.tools:
            return uses("Bash", command=command)
        if "run_shell_command" in call.tools:
            return uses("run_shell_command", command=command)
        return uses("exec_command", cmd=command)

    return move


def loads(name="tea-timer"):
    def move(call):
        if "Skill" in call.tools:
            return uses("Skill", skill=name)
        if "activate_skill" in call.tools:
            return uses("activate_skill", name=name)
        return runs(f"cat {shlex.quote(f'.agents/skills/{name}/SKILL.md')}")(call)

    return move


def said_in(call):
    return "\n".join([call.prompt, *call.later_prompts])
