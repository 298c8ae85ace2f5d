"""Folders of skills, for programs that use the Python client. These two functions are public."""

from os import PathLike
from pathlib import Path

from skillgrid.client import Client, ImportedSkill, SkillStatus
from skillgrid.local.discovery import load_skills
from skillgrid.local.statuses import statuses_of
from skillgrid.local.storing import store_all

__all__ = ["folder_status", "import_folder"]


def import_folder(client: Client, folder: str | PathLike[str]) -> list[ImportedSkill]:
    """Store every skill under the folder, with its eval files. A broken one has only an `error`."""
    found = load_skills([Path(folder)])
    broken = [ImportedSkill(error=each.detail, error_code="unreadable") for each in found.broken]
    return [*store_all(client, found.skills), *broken]


def folder_status(client: Client, folder: str | PathLike[str]) -> list[SkillStatus]:
    """Say where each skill under the folder stands, but for broken ones. Nothing is stored."""
    return statuses_of(client, load_skills([Path(folder)]).skills)
