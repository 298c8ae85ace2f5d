"""Programs: the real agents that can carry out a trial, each in a sandbox and behind a bridge."""

from collections.abc import Mapping

from skillgrid.attempts.programs.base import Program
from skillgrid.attempts.programs.claude_code import ClaudeCode
from skillgrid.attempts.programs.codex import Codex
from skillgrid.attempts.programs.gemini_cli import GeminiCli
from skillgrid.kit.terms import ProgramName

PROGRAMS: Mapping[ProgramName, Program] = {
    program.name: program for program in (ClaudeCode(), Codex(), GeminiCli())
}
