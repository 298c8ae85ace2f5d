"""Codex, signed in."""

import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from skillgrid.attempts.clients.codex import BUILT_IN_NAMES
from skillgrid.attempts.invoking import by_dollar
from skillgrid.attempts.programs import PROGRAMS
from skillgrid.attempts.programs.installed import unavailable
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
from skillgrid.attempts.subscription.folder import Folder
from skillgrid.attempts.subscription.own_skills import skill_files_in
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import ProgramName
from skillgrid.kit.text import clip, one_line
from skillgrid.llm.readers.reading import count_at, objects_at, text_at

_QUIET = ("analytics.enabled=false", 'otel.metrics_exporter="none"', "features.plugins=false")
# Never add `forced_login_method`: it signs out a user whose sign-in is of the other kind.
_SETTINGS = (
    'approval_policy="never"',
    'web_search="disabled"',
    "allow_login_shell=false",
    *_QUIET,
    "project_root_markers=[]",
    "features.apps=false",
    "features.hooks=false",
    "features.image_generation=false",
    "features.memories=false",
    "features.multi_agent=false",
    "features.shell_snapshot=false",
    "features.skill_mcp_dependency_install=false",
    "features.unbounded_connection_retries=false",
)
_WITHOUT_TOOLS = (
    "features.shell_tool=false",
    "features.view_image=false",
    "include_environment_context=false",
    "include_permissions_instructions=false",
    "skills.include_instructions=false",
)
_DENIAL = re.compile(
    "Read-only file system|Operation not permitted|Network is unreachable|Could not resolve host"
    "|failure in name resolution"
)


class CodexDriver(Driver):
    program = PROGRAMS[ProgramName.CODEX]
    sign_in = "Run `codex login`, and choose ChatGPT."
    home_variables = ("CODEX_HOME",)
    project_instructions = "AGENTS.md"
    permits = "runs commands in its own sandbox, with no network and none of your files"
    not_isolated = "your own AGENTS.md, and this machine's managed settings and skills"
    counts_whole_session = True

    def command(self, launch: Launch, host: Host) -> Command:
        own = skill_files_in(Path.home() / ".agents/skills", _home() / "skills")
        left_out = ",".join(f"{{path={_quoted(path)},enabled=false}}" for path in own)
        settings = [*_SETTINGS, f"skills.config=[{left_out}]"]
        settings += _permissions(host, "write" if launch.system is None else "read")
        # The setting that says so is among the user's, which are not loaded.
        if not (_home() / "auth.json").exists():
            settings.append('cli_auth_credentials_store="keyring"')
        if launch.system is not None:
            settings += _WITHOUT_TOOLS
            settings.append(f"model_instructions_file={_quoted(host.folder.root / 'system.md')}")
        arguments = ["exec", "--json", "--skip-git-repo-check", "--ignore-user-config"]
        arguments += ["--ignore-rules", *launch.model_arguments, *_as_flags(settings)]
        if not launch.keeps_session:
            arguments.append("--ephemeral")
        if launch.session:
            arguments += ["resume", launch.session]
        return Command([*arguments, "-"], {}, launch.said, {"system.md": launch.system or ""})

    def invokes(self, said: str, skill: Skill) -> bool:
        # It passes over a name that has other characters, or that two skills have.
        if not re.fullmatch(r"[\w:-]+", skill.name, re.ASCII) or skill.name in BUILT_IN_NAMES:
            return False
        return by_dollar(said, skill) and not self.why_not_forcible(skill)

    def forcing(self, skill: Skill, prompt: str, folder: Folder) -> str:
        """Only a link to the file's whole path loads a skill whatever its name."""
        path = str(folder.workspace / self.program.skill_location.path(skill, skill.main_path))
        if ")" in path:
            why = "it cannot link to a skill in a folder with a bracket. Set TMPDIR to another"
            raise unavailable(self.program, why)
        return f"[$skill]({path}) {prompt}"

    def why_dropped(self, skill: Skill, ended: Exit) -> str | None:
        path = re.escape(self.program.skill_location.path(skill, skill.main_path))
        found = re.search(rf"failed to load skill .*/workspace-\w+/{path}: (.+)", ended.errors)
        return clip(found[1], 200) if found else None

    def why_not_forcible(self, skill: Skill) -> str | None:
        return self.program.imitation.limits.flaw_in(skill)

    def events(self, line: dict[str, Any]) -> Iterator[Event]:
        match line.get("type"):
            case "thread.started":
                yield Started(text_at(line, "thread_id"))
            case "item.started":
                yield from _calls(line.get("item"))
            case "item.completed":
                yield from _completed(line.get("item"))
            case "turn.failed":
                words = text_at(line, "error", "message")
                status = re.search(r"\bstatus:? (\d{3})\b", words)
                yield Failed(words, status=int(status[1]) if status else None)
            case "turn.completed":
                usage = line.get("usage")
                yield Finished(count_at(usage, "input_tokens"), count_at(usage, "output_tokens"))

    async def check(self, host: Host) -> None:
        status = await host.run(Command(["login", "status"]))
        if "using ChatGPT" not in status.output + status.errors:
            raise self.not_signed_in()
        # Where its sandbox cannot start, every command fails and the turn still succeeds.
        flags = _as_flags(_permissions(host, "write"))
        tried = await host.run(Command(["sandbox", *flags, "--", "/bin/sh", "-c", "exit 0"]))
        if tried.code != 0:
            raise unavailable(
                self.program,
                f"its own sandbox does not start ({clip(one_line(tried.errors), 300)}). If a shim"
                " starts it, name the executable itself in SKILLGRID_PROGRAMS",
            )

    async def forget(self, host: Host, saved_session: str | None) -> None:
        if saved_session:
            flags = _as_flags(_QUIET)
            await host.run(Command(["delete", *flags, "--force", saved_session]))


def _home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def _permissions(host: Host, access: str) -> list[str]:
    """Its usual sandbox would let a command read the sign-in, and every other trial's files."""
    readable = [":minimal", str(host.installed.root), str(_home() / "skills/.system")]
    rules = [f'{_quoted(path)}="read"' for path in readable]
    rules += [f'":workspace_roots"={{"."="{access}"}}', f'":tmpdir"="{access}"']
    return ['default_permissions="trial"', f"permissions.trial.filesystem={{{','.join(rules)}}}"]


def _quoted(path: str | Path) -> str:
    return json.dumps(str(path), ensure_ascii=False)


def _as_flags(settings: Iterable[str]) -> list[str]:
    return [f"--config={setting}" for setting in settings]


def _calls(item: Any) -> Iterator[Said]:
    item_id = text_at(item, "id")
    match text_at(item, "type"):
        case "command_execution":
            command = _without_shell(text_at(item, "command"))
            yield Said(tool_call(item_id, "exec_command", {"cmd": command}))
        case "file_change":
            # The stream has a patch's files, and not its text.
            verbs = {"add": "Add", "delete": "Delete"}
            patch = "".join(
                f"*** {verbs.get(text_at(each, 'kind'), 'Update')} File: {text_at(each, 'path')}\n"
                for each in objects_at(item, "changes")
            )
            yield Said(tool_call(item_id, "apply_patch", {"input": patch}))
        case "collab_tool_call":
            yield Said(tool_call(item_id, text_at(item, "tool"), {"message": item.get("prompt")}))


def _completed(item: Any) -> Iterator[Event]:
    if text_at(item, "type") == "agent_message":
        yield Said(f"\n\n{text_at(item, 'text')}")
    for said in _calls(item):
        yield said  # A quick call may have had no start.
        output = text_at(item, "aggregated_output")
        if item.get("status") == "declined" or (item.get("exit_code") and _DENIAL.search(output)):
            yield Denied(text_at(item, "id"))
        yield Returned(text_at(item, "id"), output)


def _without_shell(command: str) -> str:
    with suppress(ValueError):
        match shlex.split(command):
            case [_, "-c" | "-lc", line]:
                return line
    return command
