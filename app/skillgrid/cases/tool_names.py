"""The names that tools go by."""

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
}


def usual_name(tool: str) -> str:
    """Return a tool's name under the `generic` client, so that one check serves every client."""
    return _USUAL_NAMES.get(tool.casefold(), tool.casefold())
