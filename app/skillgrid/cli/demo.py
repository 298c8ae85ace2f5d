"""A whole run with no key: a throwaway server, and the simulator as three providers."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from zlib import crc32

from skillgrid.bundled import bundled_folder
from skillgrid.cli.eval_files import load_skill, no_eval_files
from skillgrid.cli.exits import ExitCode
from skillgrid.cli.running import run_skills
from skillgrid.cli.selection import Selection
from skillgrid.cli.session import open_session
from skillgrid.cli.terminal import console
from skillgrid.connections.schemas import ConnectionCreate
from skillgrid.settings import Settings
from skillgrid.simulator.exchange import Answer, Call
from skillgrid.simulator.improvise import improvise
from skillgrid.simulator.server import Simulator

_MODELS = ("sim-a/eager", "sim-b/steady", "sim-c/wary")
_FREE = {"input_usd_per_million_tokens": 0, "output_usd_per_million_tokens": 0}


def run_demo(skill_dir: Path | None, *, as_json: bool) -> ExitCode:
    skill = load_skill(skill_dir or bundled_folder("examples") / "pdf-text")
    if not skill.evals:
        raise no_eval_files(skill)
    console(stderr=as_json).print(
        "Simulated demo: no model is called and nothing is spent. The stand-in models only count"
        " words that a probe shares with the skill, so these scores say nothing of real ones.",
        style="bold yellow",
    )
    with Simulator(_at_a_watchable_pace).running() as simulator, TemporaryDirectory() as data_dir:
        # Constructed, not loaded: the user's own database and connections have no part in this.
        settings = Settings.model_construct(
            data_dir=Path(data_dir),
            connections=[_connection(model, simulator.url) for model in _MODELS],
        )
        with open_session(None, settings, worker=True) as session:
            options = {"models": _MODELS, "judge": _MODELS[1], "concurrency": 8}
            return run_skills(session, [skill], Selection(), options, yes=False, as_json=as_json)


def _at_a_watchable_pace(call: Call) -> Answer:
    spread = crc32((call.model + call.prompt).encode()) % 100 / 100
    return replace(improvise(call), delay_seconds=0.1 + 0.4 * spread)


def _connection(model: str, url: str) -> ConnectionCreate:
    name, _, remote_name = model.partition("/")
    models = [{"name": remote_name, "price": _FREE}]
    return ConnectionCreate.model_validate({"name": name, "base_url": url, "models": models})
