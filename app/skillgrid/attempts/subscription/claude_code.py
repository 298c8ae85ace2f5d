"""Claude Code, signed in."""

import asyncio
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from skillgrid.attempts.clients.claude_code_catalog import BUILT_IN_SIZES
from skillgrid.attempts.programs import PROGRAMS
from skillgrid.attempts.programs.installed import unavailable
from skillgrid.attempts.subscription.base import Command, Driver, Host, Launch, tool_call
from skillgrid.attempts.subscription.events import (
    Denied,
    Event,
    Failed,
    Finished,
    Returned,
    Said,
    Started,
    Told,
)
from skillgrid.attempts.subscription.folder import Folder
from skillgrid.attempts.subscription.keeper import remove_folder
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import ProgramName
from skillgrid.llm.faults import CallFailed, FaultCode
from skillgrid.llm.readers.reading import at, count_at, objects_at, text_at

_ENVIRONMENT = {
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_MAX_RETRIES": "3",
    "CLAUDE_CODE_NO_MODEL_FALLBACK": "1",
    "CLAUDE_CODE_DISABLE_REFUSAL_FALLBACK": "1",
    "DISABLE_AUTOUPDATER": "1",
}
_TOOLS = "Agent,Bash,Edit,Glob,Grep,NotebookEdit,Read,Skill,Write"
_SETTINGS = {
    "disableAllHooks": True,
    "disableSkillShellExecution": True,
    # Or `@/path`, in a prompt or a skill, would attach any of the user's files.
    "permissions": {"blockReadsOutsideWorkingDirectories": True},
}
# A rule that allows one of these could let in the program's own, which permits itself things.
_BUILT_IN_SKILLS = frozenset({*BUILT_IN_SIZES, "schedule"})
_MEMORY = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/CLAUDE.md", ".claude/rules/**")
_FOUND_ABOVE = (".claude/skills", ".claude/commands", ".claude/agents")
# A skill of the same name hides one of these only if the program takes the skill.
_COMMANDS_THAT_SAVE = frozenset(
    """advisor auto-mode-setup autocompact color config effort fast focus heapdump import mcp model
    output-style settings""".split()  # noqa: SIM905
)
_CODES = {
    "authentication_failed": FaultCode.KEY_REFUSED,
    "billing_error": FaultCode.OUT_OF_CREDIT,
    "usage_limit_reached": FaultCode.OUT_OF_CREDIT,
    "max_output_tokens": FaultCode.CUT_OFF,
    "model_not_found": FaultCode.UNKNOWN_MODEL,
    "refusal": FaultCode.CONTENT_FILTERED,
}
_INPUT_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class ClaudeCodeDriver(Driver):
    program = PROGRAMS[ProgramName.CLAUDE_CODE]
    sign_in = "Run `claude auth login`."
    home_variables = ("CLAUDE_CONFIG_DIR",)
    project_instructions = "CLAUDE.md"
    permits = "may read and edit the trial's files, and is denied any command that runs code"
    not_isolated = "your organisation's managed settings and skills, and your account's details"

    def command(self, launch: Launch, host: Host) -> Command:
        folder = host.folder
        above = [f"{parent / name}" for parent in folder.root.parents for name in _MEMORY]
        arguments = ["--print", "--output-format=stream-json", "--verbose", "--strict-mcp-config"]
        arguments += launch.model_arguments
        arguments.append(f"--settings={json.dumps({**_SETTINGS, 'claudeMdExcludes': above})}")
        if launch.system is None:
            arguments += ["--setting-sources=project", "--permission-mode=acceptEdits"]
            arguments.append(f"--tools={_TOOLS}")
            # With no rule, `Skill` is denied even a skill that only takes tools away.
            own = {skill.folder_name for skill in launch.skills} - _BUILT_IN_SKILLS
            arguments += [f"--allowedTools=Skill({name})" for name in sorted(own)]
        else:
            arguments += ["--setting-sources=", "--safe-mode", "--disable-slash-commands"]
            arguments += ["--tools=", f"--system-prompt-file={folder.root / 'system.md'}"]
        if launch.session:
            arguments.append(f"--resume={launch.session}")
        if not launch.keeps_session:
            arguments.append("--no-session-persistence")
        said = launch.said
        # Its own commands, such as /config, would change the user's settings.
        if said.startswith("/") and not any(self.invokes(said, each) for each in launch.skills):
            said = f" {said}"
        environment = {**_ENVIRONMENT, "CLAUDE_CODE_TMPDIR": str(folder.scratch)}
        return Command(arguments, environment, said, {"system.md": launch.system or ""})

    def invokes(self, said: str, skill: Skill) -> bool:
        is_named = re.match(rf"/{re.escape(skill.folder_name)}(?!\S)", said)
        return bool(is_named) and not self.why_not_forcible(skill)

    def forcing(self, skill: Skill, prompt: str, folder: Folder) -> str:
        if skill.readings[self.program.name].text("context") == "fork":
            detail = "Claude Code's stream does not show a forced skill that has `context: fork`."
            raise CallFailed(FaultCode.PROGRAM_FAILED, f"{detail} Use the discover arm.")
        return super().forcing(skill, prompt, folder)

    def why_not_forcible(self, skill: Skill) -> str | None:
        if skill.folder_name in _COMMANDS_THAT_SAVE:
            return f"its own /{skill.folder_name} could run instead, and change your settings"
        return None

    def events(self, line: dict[str, Any]) -> Iterator[Event]:
        parent = text_at(line, "parent_tool_use_id") or None
        match line.get("type"), line.get("subtype"):
            case "system", "init":
                skills, tools = _names(line, "skills"), _names(line, "tools")
                yield Started(text_at(line, "session_id"), skills, tools, text_at(line, "model"))
            case "system", "permission_denied":
                yield Denied(text_at(line, "tool_use_id"))
            case "assistant", _:
                yield from _reply(line, parent)
            case "user", _:
                for block in objects_at(line, "message", "content"):
                    if block.get("type") == "tool_result":
                        yield Returned(text_at(block, "tool_use_id"), _text_of(block))
                    elif text := text_at(block, "text"):
                        yield Told(text, parent)
            # `subtype` says "success" even after a provider's error.
            case "result", _ if line.get("is_error"):
                words = text_at(line, "result") or " ".join(_names(line, "errors") or [])
                yield Failed(words, status=count_at(line, "api_error_status"))
            case "result", _:
                sent = sum(count_at(line, "usage", name) or 0 for name in _INPUT_COUNTS)
                yield Finished(sent, count_at(line, "usage", "output_tokens"))

    async def check(self, host: Host) -> None:
        for parent in host.folder.root.parents:
            if found := next((parent / n for n in _FOUND_ABOVE if (parent / n).exists()), None):
                why = f"it would load {found} in every trial. Set TMPDIR to a folder elsewhere"
                raise unavailable(self.program, why)
        status = await host.run(Command(["--setting-sources=", "auth", "status"], _ENVIRONMENT))
        if not re.search(r'"authMethod":\s*"claude\.ai"', status.output):
            raise self.not_signed_in()

    async def forget(self, host: Host, saved_session: str | None) -> None:
        await asyncio.to_thread(_remove_history, host.folder.workspace.name)


def _remove_history(workspace_name: str) -> None:
    home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    for history in home.glob(f"projects/*-{workspace_name}"):
        remove_folder(history)


def _reply(line: dict[str, Any], parent: str | None) -> Iterator[Event]:
    message = line.get("message")
    if line.get("is_api_error_message") or line.get("error"):
        labels = (
            text_at(line, "api_error"),
            text_at(line, "error"),
            text_at(message, "stop_reason"),
        )
        code = next((_CODES[label] for label in labels if label in _CODES), None)
        yield Failed(_text_of(message), code, count_at(line, "api_error_status"))
    elif text_at(message, "model") != "<synthetic>":
        for block in objects_at(message, "content"):
            if block.get("type") == "tool_use":
                call = tool_call(text_at(block, "id"), text_at(block, "name"), block.get("input"))
                yield Said(call, text_at(message, "id"), parent)
            elif text := text_at(block, "text"):
                yield Said(f"\n\n{text}", text_at(message, "id"), parent)


def _text_of(holder: Any) -> str:
    blocks = (text_at(block, "text") for block in objects_at(holder, "content"))
    return text_at(holder, "content") or "\n".join(filter(None, blocks))


def _names(line: dict[str, Any], key: str) -> list[str] | None:
    found = at(line, key)
    return [str(name) for name in found] if isinstance(found, list) else None
