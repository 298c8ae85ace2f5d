"""The names that tools, and their arguments, go by."""

from collections.abc import Mapping

from skillgrid.cases.patterns import read_pattern

TOOLS = (
    "activate_skill",
    "delegate",
    "edit_file",
    "list_files",
    "read_file",
    "search",
    "shell",
    "write_file",
)
SHELL_CAN_REPLACE = ("activate_skill", "list_files", "read_file", "search")
_USUAL_NAMES = {
    "skill": "activate_skill",
    "read": "read_file",
    "write": "write_file",
    "edit": "edit_file",
    "glob": "list_files",
    "grep": "search",
    "task": "delegate",
    "bash": "shell",
    "run_shell_command": "shell",
    "exec_command": "shell",
    "replace": "edit_file",
    "notebookedit": "edit_file",
    "list_directory": "list_files",
    "grep_search": "search",
    "read_many_files": "read_file",
    "agent": "delegate",
    "spawn_agent": "delegate",
    "invoke_agent": "delegate",
    "multiedit": "edit_file",
    "view": "read_file",
    "create": "write_file",
    "powershell": "shell",
}
# Other tools' checks are written for the arguments of Claude Code's tools, or of Copilot's.
_CLAUDE_CODE_ARGUMENTS = {
    "path": "file_path",
    "absolute_path": "file_path",
    "cmd": "command",
    "old_text": "old_string",
    "new_text": "new_string",
}
_COPILOT_ARGUMENTS = {"file_path": "path", "absolute_path": "path", "cmd": "command"}


def usual_name(tool: str) -> str:
    """Return a tool's name under the `generic` client, so that one check serves every client."""
    return _USUAL_NAMES.get(tool.casefold(), tool.casefold())


def tools_matching(pattern: str) -> list[str]:
    """Return the tools that have a name which the pattern matches. Raises ValueError."""
    search = read_pattern(pattern, "javascript").search_name
    found = {
        name: search(name) for known in (*_USUAL_NAMES, *TOOLS) for name in (known, known.title())
    }
    # A pattern such as `read` is not meant for a longer name that has the word inside.
    whole = [name for name, match in found.items() if match == name]
    return list(dict.fromkeys(map(usual_name, whole or [name for name in found if found[name]])))


def spellings_of(tool: str, arguments: Mapping[str, object]) -> list[dict[str, object]]:
    """Return a call's arguments as they came, and under the names that other programs have."""
    skill = {"name": "skill"} if usual_name(tool) == "activate_skill" else {}
    return [
        {names.get(name, name): value for name, value in arguments.items()}
        for names in ({}, _CLAUDE_CODE_ARGUMENTS | skill, _COPILOT_ARGUMENTS | skill)
    ]
