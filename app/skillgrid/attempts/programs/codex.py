"""Codex."""

import re
from collections.abc import Iterator

from skillgrid.attempts.programs.base import Launch, Program
from skillgrid.attempts.programs.box import Command
from skillgrid.attempts.programs.catalog import Entry
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import ProgramName

# Its built-in provider would try WebSockets first.
_CONFIG = """
model_provider = "bridge"
web_search = "disabled"
check_for_update_on_startup = false
analytics = {{ enabled = false }}
feedback = {{ enabled = false }}
otel = {{ exporter = "none", metrics_exporter = "none" }}
features = {{ plugins = false, apps = false, unbounded_connection_retries = false }}

[model_providers.bridge]
name = "bridge"
base_url = "{url}/v1"
env_key = "BRIDGE_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
stream_idle_timeout_ms = 86400000
"""
_CATALOG = re.compile(
    r"(?ms)^<skills_instructions>$((?:(?!^<skills_instructions>$).)*?)^</skills_instructions>"
)
_ROOT = re.compile(r"(?m)^- `(\w+)` = `(.+)`$")
_ENTRY = re.compile(r"(?m)^- (?=.*\)$)(?>(.{1,200}?): )(.*)\(file: (.+)\)$")


class Codex(Program):
    name = ProgramName.CODEX
    title = name.in_prose
    executable = "codex"
    install_command = "npm install -g @openai/codex"
    tested_version = "0.177.3"
    maker = "openai"
    usual_model = "openai/gpt-6.3-astra"
    instructions_file = ".codex/AGENTS.md"
    package_marker = "codex-package.json"

    def command(self, launch: Launch) -> Command:
        # Its own sandbox cannot start inside ours.
        arguments = ["exec", "--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox"]
        arguments.append(f"--model={launch.model}")
        if launch.resumed:
            arguments += ["resume", "--last"]
        config = {".codex/config.toml": _CONFIG.format(url=launch.url)}
        return Command([*arguments, "-"], {"BRIDGE_KEY": launch.key}, launch.said, config)

    def forcing(self, skill: Skill, prompt: str) -> str:
        # A bare `$name` loads nothing if it has a space, or if a built-in skill has it too.
        name = skill.name if re.fullmatch(r"[\w-]+", skill.name, re.ASCII) else "skill"
        return f"[${name}]({self.skill_location.main_file(skill)}) {prompt}"

    def entries(self, text: str) -> Iterator[Entry]:
        for catalog in _CATALOG.findall(text):
            roots = dict(_ROOT.findall(catalog))
            for name, description, path in _ENTRY.findall(catalog):
                alias, slash, rest = path.partition("/")
                yield Entry(name, description.strip(), f"{roots.get(alias, alias)}{slash}{rest}")
