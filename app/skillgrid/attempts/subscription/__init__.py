"""Subscription mode: the user's own signed-in programs, run on the host with no bridge."""

from collections.abc import Mapping

from skillgrid.attempts.subscription.base import Driver
from skillgrid.attempts.subscription.claude_code import ClaudeCodeDriver
from skillgrid.attempts.subscription.codex import CodexDriver
from skillgrid.attempts.subscription.gemini_cli import GeminiCliDriver
from skillgrid.kit.terms import ProgramName

DRIVERS: Mapping[ProgramName, Driver] = {
    driver.program.name: driver for driver in (ClaudeCodeDriver(), CodexDriver(), GeminiCliDriver())
}
