"""Arguments for the commands that reports suggest."""

from skillgrid.kit.terms import ClientName, ProgramName


def path_argument(path: str) -> str:
    """Return the path so that it is not taken for an option."""
    return f"./{path}" if path.startswith("-") else path


def agent_flags(client: ClientName, program: ProgramName | None, subscription: bool) -> list[str]:
    flags: list[str] = []
    if program:
        flags += ["--program", program]
    elif client is not ClientName.GENERIC:
        flags += ["--client", client]
    if subscription:
        flags.append("--subscription")
    return flags
