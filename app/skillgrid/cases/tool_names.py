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
    "exec_command": "shell",
    "replace": "edit_file",
    "notebookedit": "edit_file",
    "list_directory": "list_files",
    "grep_search": "search",
    "read_many_files": "read_file",
    "agent": "delegate",
    "spawn_agent": "delegate",
    "invoke_agent": "delegate",
}


def usual_name(tool: str) -> str:
    """Return a tool's name under the `generic` client, so that one check serves every client."""
    return _USUAL_NAMES.get(tool.casefold(), tool.casefold())
