"""A whole run with no key, on the simulated models."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

from skillgrid.cli.exits import ExitCode
from skillgrid.cli.json_mode import print_json
from skillgrid.cli.running import run_skills
from skillgrid.cli.selection import Selection
from skillgrid.cli.session import open_session
from skillgrid.cli.terminal import console
from skillgrid.cli.watching import noting_interrupts
from skillgrid.kit.bundled import bundled_folder
from skillgrid.local.discovery import load_skills
from skillgrid.local.eval_files import no_eval_files
from skillgrid.settings import Settings
from skillgrid.simulator.built_in import JUDGE, MODELS


def run_demo(skill_dir: Path | None, server: str | None, *, stay: bool, as_json: bool) -> ExitCode:
    out = console(stderr=as_json)
    found = load_skills([skill_dir or bundled_folder("examples") / "pdf-text"])
    if (skill := found.only_skill) and not skill.evals:
        raise no_eval_files(skill)
    out.print(
        "Simulated demo: no model is called and nothing is spent. The stand-in models only count"
        " words that a probe shares with the skill, so these scores say nothing of real ones.",
        style="bold yellow",
    )
    with TemporaryDirectory() as data_dir:
        # Constructed, not loaded: the user's own database and connections have no part in this.
        settings = Settings.model_construct(data_dir=Path(data_dir))
        with open_session(server, settings, worker=True) as session:
            if stay:
                session.stays_up = True
            options = {"models": MODELS, "judge": JUDGE, "concurrency": 8}
            made = run_skills(session, found, Selection(), options, yes=False, as_json=as_json)
            if stay and not server:
                with noting_interrupts(), suppress(KeyboardInterrupt):
                    out.print("The server stays up until Ctrl-C, and then keeps nothing.")
                    if as_json:
                        print_json({"type": "server.ready", "url": session.api.url})
                    Event().wait()
            return made.code
