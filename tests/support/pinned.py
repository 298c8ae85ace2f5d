"""The project's own copies of the agent programs, which `make programs` installs."""

from tests.support.processes import ROOT

FOLDER = ROOT / "tests" / "programs" / "pinned"
_EXECUTABLES = {
    # Its install script is not run, so the package's own `claude` is only a placeholder.
    "claude-code": "@anthropic-ai/claude-code-linux-*/claude",
    "codex": ".bin/codex",
    "gemini-cli": ".bin/gemini",
}


def find_executables():
    installed = FOLDER / "node_modules"
    found = {name: min(installed.glob(path), default=None) for name, path in _EXECUTABLES.items()}
    return found if all(found.values()) else None
