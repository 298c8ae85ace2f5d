"""What a run of a folder takes from the skillgrid.toml at its top."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import JsonValue

from skillgrid.formats.paths import PROJECT_FILE
from skillgrid.kit.problems import Invalid
from skillgrid.kit.text import dollars
from skillgrid.local.project_file import USUAL_BUDGET_USD, load_project_file

# The rest is for `ci`, or is a consent, which a file that may be anyone's cannot give.
RUN_KEYS = {
    "assistant_model",
    "budget_usd",
    "concurrency",
    "detect_change",
    "judge",
    "max_output_tokens",
    "repeats",
    "skip_ungraded_checks",
    "until_decided",
}


@dataclass(frozen=True)
class ProjectSettings:
    options: dict[str, JsonValue] = field(default_factory=dict)
    field_map: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def settings_in(folder: Path) -> ProjectSettings:
    path = folder / PROJECT_FILE
    if not path.is_file():
        return ProjectSettings()
    try:
        project = load_project_file(path)
    except Invalid as problem:
        return ProjectSettings(warnings=[f"No setting is taken from {problem.detail}"])
    options = project.model_dump(mode="json", include=RUN_KEYS, exclude_unset=True)
    options["models"] = [each.model_dump(mode="json", exclude_none=True) for each in project.models]
    warnings = []
    if options.get("budget_usd", 0) > USUAL_BUDGET_USD:
        budget = dollars(options.pop("budget_usd"))
        warnings.append(
            f"{path}: Its budget of {budget} is not taken. Name it yourself to allow it."
        )
    return ProjectSettings(options, project.fields, warnings)
