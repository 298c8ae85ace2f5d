"""What `skillgrid init` found and wrote, for people."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from skillgrid.cli.init.setting_up import Initialized
from skillgrid.cli.terminal import Unbroken, indented, plain, verbatim, warning_text
from skillgrid.kit.text import count, listed

_MOST_NAMED = 10
_HOW_TO_CONNECT = (
    "Set a provider's key, such as ANTHROPIC_API_KEY or OPENAI_API_KEY,",
    "or add an endpoint of your own with `skillgrid connection add`,",
    "or sign in to Claude Code, Codex or Gemini CLI.",
)


def init_text(done: Initialized) -> Iterator[RenderableType]:
    yield from _found(done)
    yield ""
    yield from _written(done)
    yield from map(warning_text, done.warnings)
    if done.simulated:
        yield ""
        yield from _how_to_connect(done)
    yield ""
    if done.next_command:
        yield Unbroken(f"Next: {verbatim(done.next_command).plain}", "bold")
    else:
        yield plain("Next: add a folder with a SKILL.md, and run `skillgrid init` again.", "bold")


def _found(done: Initialized) -> Iterator[RenderableType]:
    yield Text("Found", "bold")
    rows = {"Skills": [skill.name for skill in done.skills]}
    if done.models_from != "file":
        rows |= {"Keys": done.connections, "Programs": [each.in_prose for each in done.programs]}
    for name, found in rows.items():
        yield indented(plain(f"{name}: {listed(found, _MOST_NAMED) or 'none'}"))


def _written(done: Initialized) -> Iterator[RenderableType]:
    models = ", ".join(done.models)
    if done.simulated:
        models += " (simulated)"
    elif done.models_from == "subscription":
        models += ", on your own subscription and outside Skillgrid's sandbox"
    did = "Wrote" if done.project_file in done.written else "Kept"
    yield _line(f"{did} {done.project_file}, with {models}")
    starters = [skill.starter for skill in done.skills if skill.starter]
    for path in starters[:_MOST_NAMED]:
        yield _line(f"Wrote {path}")
    if more := starters[_MOST_NAMED:]:
        yield _line(f"Wrote {count(len(more), 'more starter file')}")
    if kept := sum(len(skill.eval_files) for skill in done.skills):
        yield _line(f"Kept {count(kept, 'eval file')}")
    if starters:
        yield plain(
            "A starter file only echoes the skill's description, so a pass says little. Rewrite"
            " its requests in your users' words.",
            "dim",
        )


def _how_to_connect(done: Initialized) -> Iterator[RenderableType]:
    yield plain(
        "Simulated models are free, and only count shared words: their scores say nothing of real"
        " ones. For real results:",
        "yellow",
    )
    if not done.connections:
        yield from (indented(plain(way)) for way in _HOW_TO_CONNECT)
    yield indented(plain(f"Name a real model in {done.project_file}, or delete it and init again."))


def _line(text: str) -> Unbroken:
    return Unbroken(plain(text).plain)
