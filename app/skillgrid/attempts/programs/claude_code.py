"""Claude Code."""

import re
from collections.abc import Iterator

from skillgrid.attempts.programs.base import Launch, Program
from skillgrid.attempts.programs.box import Command
from skillgrid.attempts.programs.catalog import Entry
from skillgrid.formats.skill import Skill, read_skill
from skillgrid.kit.terms import ProgramName

_SETTINGS = {
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_TELEMETRY": "1",
    "DISABLE_ERROR_REPORTING": "1",
    "DISABLE_AUTOUPDATER": "1",
    # A call may wait long for the budget or a rate limit, and would be asked and paid for twice.
    "API_TIMEOUT_MS": "86400000",
    "CLAUDE_ENABLE_STREAM_WATCHDOG": "0",
}
# A skill or a subagent may ask for any of these by name, and gets the trial's model.
_FAMILIES = ("HAIKU", "SONNET", "OPUS", "FABLE")
# With these, `/name` loads nothing or changes the model. A value may go on in the lines below.
_AGAINST_FORCING = re.compile(r"(?m)^(?:user-invocable|paths|model)\s*:.*\n(?:(?:[ \t]|- ).*\n)*")
_CATALOG = re.compile(r"\bSkill tool:\n((?:\n(?!</system-reminder>).+)+)")
# The folder, then the name if that is another.
_ENTRY = re.compile(r"(?s)(.+?)(?: \([\w:.-]+\))?(?:: (.*))?")


class ClaudeCode(Program):
    name = ProgramName.CLAUDE_CODE
    title = name.in_prose
    executable = "claude"
    install_command = "npm install -g @anthropic-ai/claude-code"
    tested_version = "2.1.358"
    maker = "anthropic"
    usual_model = "anthropic/claude-opus-5"
    instructions_file = ".claude/CLAUDE.md"

    def command(self, launch: Launch) -> Command:
        arguments = ["--print", f"--model={launch.model}", "--permission-mode=bypassPermissions"]
        arguments.append("--disallowedTools=WebSearch,WebFetch")
        if launch.resumed:
            arguments.append("--continue")
        environment = {
            "ANTHROPIC_BASE_URL": launch.url,
            "ANTHROPIC_API_KEY": launch.key,
            **{f"ANTHROPIC_DEFAULT_{family}_MODEL": launch.model for family in _FAMILIES},
            **_SETTINGS,
        }
        return Command(arguments, environment, launch.said)

    def forcing(self, skill: Skill, prompt: str) -> str:
        return f"/{skill.folder_name} {prompt}"

    def made_forcible(self, skill: Skill) -> Skill:
        head, body = skill.text[: skill.body_start], skill.text[skill.body_start :]
        if not _AGAINST_FORCING.search(head):
            return skill
        text = _AGAINST_FORCING.sub("", head) + body
        return read_skill({**skill.files, skill.main_path: text.encode()}, skill.name)

    def entries(self, text: str) -> Iterator[Entry]:
        for lines in _CATALOG.findall(text):
            for bullet in lines.split("\n- ")[1:]:
                if found := _ENTRY.fullmatch(bullet):
                    yield Entry(found[1], found[2] or "")
