"""The route that gives a front end something to try."""

from skillgrid.api.dependencies import MayRead
from skillgrid.api.requests import json_router
from skillgrid.eval_formats.reader import read_suite
from skillgrid.kit.bundled import bundled_folder
from skillgrid.runs.requests import RunRequest
from skillgrid.simulator.built_in import JUDGE, MODELS

router = json_router("/v1", "Runs")


@router.get("/demo", response_model_exclude_unset=True)
def get_demo(_: MayRead) -> RunRequest:
    """Get the request for a run on simulated models. It needs no key, and costs nothing."""
    folder = bundled_folder("examples") / "pdf-text"
    files = {p.relative_to(folder).as_posix(): p.read_text("utf-8") for p in folder.rglob("*.md")}
    return RunRequest.model_validate(
        {
            "skill": {"files": files, "slug": "simulated-demo"},
            "cases": read_suite((folder / "evals/triggers.json").read_bytes(), "pdf-text").cases,
            "models": MODELS,
            "judge": JUDGE,
            "concurrency": 8,
        }
    )
