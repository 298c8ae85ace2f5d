"""What the shell offers for a flag's value. Typer offers the choices, and the shell the paths."""

import re
import tomllib
from pathlib import Path

from skillgrid.local.project_place import project_file_for

# The file may be a stranger's, and the shell evaluates what it is offered.
_PLAIN_NAME = re.compile(r"[\w./:@+-]+")


def project_models() -> list[str]:
    """Return the models that skillgrid.toml names. Checking the file would be too slow here."""
    try:
        path = project_file_for(Path.cwd())
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path else {}
        targets = settings.get("models", [])
        names = [each["model"] if isinstance(each, dict) else each for each in targets]
    except (OSError, ValueError, KeyError, TypeError):
        return []
    names += [settings.get("judge"), settings.get("assistant_model")]
    offered = (name for name in names if isinstance(name, str) and _PLAIN_NAME.fullmatch(name))
    return list(dict.fromkeys(offered))
