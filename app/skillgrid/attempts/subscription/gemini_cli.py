"""Gemini CLI, signed in."""

import asyncio
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from skillgrid.attempts.programs import PROGRAMS
from skillgrid.attempts.subscription.base import Command, Driver, Exit, Host, Launch, tool_call
from skillgrid.attempts.subscription.events import (
    Denied,
    Event,
    Failed,
    Finished,
    Returned,
    Said,
    Started,
)
from skillgrid.attempts.subscription.keeper import remove_folder
from skillgrid.attempts.subscription.own_skills import skill_files_in
from skillgrid.formats.readings import READERS
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import ProgramName
from skillgrid.llm.readers.reading import count_at, text_at

# A workspace's settings win over the user's.
_SETTINGS = {
    "security": {"auth": {"selectedType": "oauth-personal"}, "disableYoloMode": True},
    "billing": {"overageStrategy": "never"},
    "hooksConfig": {"enabled": False},
    "general": {"enableAutoUpdate": False, "maxAttempts": 3, "plan": {"enabled": False}},
    "context": {"memoryBoundaryMarkers": []},
    "experimental": {"autoMemory": False},
    "telemetry": {"enabled": False},
    "tools": {"discoveryCommand": ""},
}
# Headless, it offers no tool to load a skill unless a rule allows one. It may also edit the user's
# own GEMINI.md, which is outside the workspace.
_POLICY = r"""
[[rule]]
toolName = "activate_skill"
decision = "allow"
priority = 900

[[rule]]
toolName = ["run_shell_command", "web_fetch", "google_web_search", "enter_plan_mode"]
decision = "deny"
priority = 999

[[rule]]
toolName = ["write_file", "replace"]
argsPattern = '(?i)"file_path":"[^"]*\.gemini'
decision = "deny"
priority = 999
"""
_NO_TOOLS = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'
_AGENT_NAME = re.compile(r"""(?m)^[ \t-]*name:\s*(?:[>|][+-]?\s+)?["']?([\w-]+)""")
_DENIAL = re.compile(r'denied by policy|Path not in workspace|Tool "run_shell_command" not found')
# It exits with the status modulo 256, or with 41 if it cannot sign in.
_STATUSES = {41: 401} | {status % 256: status for status in (400, 401, 403, 404, 429)}


class GeminiCliDriver(Driver):
    program = PROGRAMS[ProgramName.GEMINI_CLI]
    sign_in = "Run `gemini`, and sign in with Google."
    home_variables = (
        "GEMINI_CLI_HOME",
        "GEMINI_FORCE_ENCRYPTED_FILE_STORAGE",
        "GOOGLE_CLOUD_PROJECT",
    )
    project_instructions = "GEMINI.md"
    permits = "may read and edit the trial's files, and has no shell"
    not_isolated = (
        "your own GEMINI.md, those of your settings that Skillgrid does not override, and this"
        " machine's system settings"
    )
    shell_off = "on a subscription, Gemini CLI is not permitted to run commands"
    blind_spot = "does not mark a reply that was cut off, so one is graded as it stands"

    def command(self, launch: Launch, host: Host) -> Command:
        root, home, has_tools = host.folder.root, _home(), launch.system is None
        arguments = ["--output-format=stream-json", *launch.model_arguments, "--extensions=none"]
        arguments += ["--allowed-mcp-server-names=none", f"--policy={root / 'policy.toml'}"]
        arguments.append(f"--approval-mode={'auto_edit' if has_tools else 'default'}")
        if launch.session:
            arguments.append(f"--resume={launch.session}")
        environment = dict.fromkeys(
            ("GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_CLI_NO_RELAUNCH", "NO_BROWSER"), "true"
        )
        if not has_tools:
            environment["GEMINI_SYSTEM_MD"] = str(root / "system.md")
        # A skill in the workspace replaces the user's of the same name, and must stay on.
        own = _own_skills(home)
        left_out = own - {skill.readings[self.program.name].name.lower() for skill in launch.skills}
        agents = {name: {"enabled": False} for name in sorted(_own_agents(home))}
        settings = {
            **_SETTINGS,
            "skills": {"enabled": has_tools, "disabled": sorted(left_out)},
            "agents": {"overrides": agents},
        }
        return Command(
            arguments,
            environment,
            f" {launch.said}" if launch.said.startswith("/") else launch.said,
            {"policy.toml": _POLICY if has_tools else _NO_TOOLS, "system.md": launch.system or ""},
            # It takes variables from the first such file that it finds, and looks here first.
            {".gemini/settings.json": json.dumps(settings), ".gemini/.env": ""},
        )

    def invokes(self, said: str, skill: Skill) -> bool:
        return False

    def events(self, line: dict[str, Any]) -> Iterator[Event]:
        call_id = text_at(line, "tool_id")
        match line.get("type"):
            case "init":
                yield Started(text_at(line, "session_id"))
            case "message" if line.get("role") == "assistant":
                yield Said(text_at(line, "content"))
            case "tool_use":
                yield Said(tool_call(call_id, text_at(line, "tool_name"), line.get("parameters")))
            case "tool_result":
                if _DENIAL.search(error := text_at(line, "error", "message")):
                    yield Denied(call_id)
                yield Returned(call_id, text_at(line, "output") or error)
            case "error" if line.get("severity") == "error":
                yield Failed(text_at(line, "message"))
            case "result" if line.get("status") == "success":
                usage = line.get("stats")
                yield Finished(count_at(usage, "input_tokens"), count_at(usage, "output_tokens"))
            case "result":
                yield Failed(text_at(line, "error", "message"))

    def status_of(self, ended: Exit) -> int | None:
        return _STATUSES.get(ended.code)

    async def check(self, host: Host) -> None:
        """It has no command that says whether it is signed in, so the first trial finds out."""

    async def forget(self, host: Host, saved_session: str | None) -> None:
        for kind in ("tmp", "history"):
            history = _home() / ".gemini" / kind / host.folder.workspace.name
            await asyncio.to_thread(remove_folder, history)


def _home() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home())


def _contents(files: Iterable[Path]) -> Iterator[bytes]:
    for file in files:
        with suppress(OSError):
            yield file.read_bytes()


def _own_skills(home: Path) -> set[str]:
    files = skill_files_in(home / ".gemini/skills", home / ".agents/skills")
    names = (READERS[ProgramName.GEMINI_CLI](data).name for data in _contents(files))
    return {name.lower() for name in names if name}


def _own_agents(home: Path) -> set[str]:
    """A file may hold several agents, with no description, so it is not read as a skill is."""
    texts = (data.decode(errors="replace") for data in _contents(home.glob(".gemini/agents/*.md")))
    return {name.lower() for text in texts for name in _AGENT_NAME.findall(text)}
