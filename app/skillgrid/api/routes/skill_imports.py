"""The route that stores many skills at once."""

from skillgrid.api.dependencies import AppServices, MayRun
from skillgrid.api.requests import json_router
from skillgrid.suites import skill_imports
from skillgrid.suites.import_schemas import SkillImportRequest, SkillImportResult

router = json_router("/v1", "Skills")


@router.post("/skills/import")
async def import_skills(
    body: SkillImportRequest, services: AppServices, project_id: MayRun
) -> SkillImportResult:
    """Store many skills with their suites. A refused one has an `error`, and stops no other."""
    return SkillImportResult(skills=await skill_imports.import_skills(services, project_id, body))
