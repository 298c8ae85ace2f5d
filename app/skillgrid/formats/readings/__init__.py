"""What each agent program does with a skill. Lint and the imitating clients both go by this.

Every rule was found by running the program, and `tests/programs/test_lint.py` holds it to that.
"""

from collections.abc import Callable, Mapping

from skillgrid.formats.readings import claude_code, codex, gemini_cli
from skillgrid.formats.readings.reading import Reading
from skillgrid.kit.terms import ProgramName

READERS: Mapping[ProgramName, Callable[[bytes], Reading]] = {
    ProgramName.CLAUDE_CODE: claude_code.read,
    ProgramName.CODEX: codex.read,
    ProgramName.GEMINI_CLI: gemini_cli.read,
}
"""Each reads a SKILL.md by itself."""


def read_in_folder(
    data: bytes, folder_name: str, files: Mapping[str, bytes]
) -> dict[ProgramName, Reading]:
    """Return each program's reading of a SKILL.md that lies in this folder, among these files."""
    return {
        ProgramName.CLAUDE_CODE: claude_code.read(data, folder_name),
        ProgramName.CODEX: codex.read(data, files.get(codex.POLICY_FILE)),
        ProgramName.GEMINI_CLI: gemini_cli.read(data),
    }
