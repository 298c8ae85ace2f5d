"""The plugin, and the repository or marketplace, that a skill is part of."""

import json
from contextlib import suppress
from pathlib import Path

from skillgrid.formats.paths import is_hidden
from skillgrid.kit.text import one_line
from skillgrid.local.ceiling import parents_of
from skillgrid.local.on_disk import project_of

_MANIFESTS = (".claude-plugin/plugin.json", ".codex-plugin/plugin.json", "gemini-extension.json")
_MARKETPLACE = ".claude-plugin/marketplace.json"
_LARGEST_MANIFEST_BYTES = 2**20


def top_of(real: Path) -> Path | None:
    """Return the repository that a path is in, or else the marketplace."""
    marketplaces = (folder for folder in parents_of(real) if (folder / _MARKETPLACE).is_file())
    return project_of(real) or next(marketplaces, None)


def plugin_of(real: Path) -> Path | None:
    """Return the folder of the plugin that a skill ships in."""
    for folder in parents_of(real):
        if _manifest_in(folder):
            return folder
        # What is in a plugin's hidden folders is for its developers, and is no part of it.
        if is_hidden(folder.name) or (folder / ".git").exists():
            break
    return None


def plugin_name(plugin: Path) -> str:
    """Return the name in the plugin's manifest, or else that of its folder."""
    manifest = _manifest_in(plugin)
    with suppress(OSError, ValueError, RecursionError):
        if manifest and manifest.stat().st_size <= _LARGEST_MANIFEST_BYTES:
            match json.loads(manifest.read_bytes()):
                case {"name": str(name)} if name.strip():
                    return one_line(name)
    return plugin.name


def _manifest_in(folder: Path) -> Path | None:
    return next((folder / name for name in _MANIFESTS if (folder / name).is_file()), None)
