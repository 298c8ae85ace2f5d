"""Gemini CLI."""

import json
import re
from collections.abc import Iterator

from skillgrid.attempts.programs.base import Launch, Program
from skillgrid.attempts.programs.box import Command
from skillgrid.attempts.programs.catalog import Entry
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import ProgramName

_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "tools": {"exclude": ["google_web_search", "web_fetch"]},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "maxAttempts": 1},
}
_ENTRY = re.compile(
    r"<skill>\s*<name>(.{0,1000})</name>\s*<description>((?s:.){0,20000}?)</description>\s*"
    r"<location>(.*)</location>"
)


class GeminiCli(Program):
    name = ProgramName.GEMINI_CLI
    title = name.in_prose
    executable = "gemini"
    install_command = "npm install -g @google/gemini-cli"
    tested_version = "0.72.0"
    maker = "google"
    usual_model = "gemini/gemini-3.1-pro-preview"
    instructions_file = ".gemini/GEMINI.md"

    def command(self, launch: Launch) -> Command:
        # In any other mode it lists skills, and offers no tool to load them.
        arguments = ["--approval-mode=yolo", f"--model={launch.model}"]
        if launch.resumed:
            arguments.append("--resume=latest")
        environment = {
            "GOOGLE_GEMINI_BASE_URL": launch.url,
            "GEMINI_API_KEY": launch.key,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }
        # Its subagents and summaries have models of their own, and get the trial's.
        overrides = [
            {"match": match, "modelConfig": {"model": launch.model}}
            for match in ({"overrideScope": "core"}, {"isChatModel": True})
        ]
        settings = json.dumps(_SETTINGS | {"modelConfigs": {"customOverrides": overrides}})
        return Command(arguments, environment, launch.said, {".gemini/settings.json": settings})

    def forcing(self, skill: Skill, prompt: str) -> str:
        return f"@{self.skill_location.path(skill, skill.main_path)} {prompt}"

    def entries(self, text: str) -> Iterator[Entry]:
        for name, description, path in _ENTRY.findall(text):
            yield Entry(name, description.strip(), path)
