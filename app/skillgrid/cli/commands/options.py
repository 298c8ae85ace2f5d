"""Options that several commands take."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Annotated, Any

import typer

from skillgrid.cli.completion import project_models
from skillgrid.kit.terms import ClientName, ProgramName

SKILL_HELP = "A skill's folder, name or id."
_GENERIC = {"client": ClientName.GENERIC.value}
_OF_AN_AGENT = ("client", "program", "label")

Server = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        envvar="SKILLGRID_SERVER",
        help="A running Skillgrid. Without it, the command starts its own on the data folder.",
    ),
]
SkillArgument = Annotated[str, typer.Argument(help=SKILL_HELP)]
RunId = Annotated[str, typer.Argument(metavar="RUN", help="A run's id.")]
EarlierRun = Annotated[
    str, typer.Argument(metavar="RUN", help="The earlier run. Alone, the later one.")
]
LaterRun = Annotated[str | None, typer.Argument(metavar="LATER_RUN", help="The later run.")]
OnlySuite = Annotated[str | None, typer.Option(help="Only the suite of this name or file.")]
AsJson = Annotated[
    bool, typer.Option("--json", help="Print only JSON, errors too, and ask nothing.")
]
Host = Annotated[str, typer.Option(help="The address to listen on.")]
BudgetUsd = Annotated[float | None, typer.Option(metavar="USD", help="The most to spend, in all.")]
AllowUnpriced = Annotated[
    bool, typer.Option("--allow-unpriced", help="Accept models with no known price.")
]
Subscription = Annotated[
    bool,
    typer.Option(
        "--subscription", help="Let your own signed-in programs be models, as claude-code/sonnet."
    ),
]
Yes = Annotated[
    bool, typer.Option("--yes", "-y", help="Agree to a cost that would be asked about.")
]
SkipUngradedChecks = Annotated[
    bool,
    typer.Option("--skip-ungraded-checks", help="Leave out the checks that cannot be graded."),
]
FieldMap = Annotated[
    list[str] | None,
    typer.Option(
        "--map", metavar="THEIRS=OURS", help="Read an eval file's field as another. Repeatable."
    ),
]
UntilDecided = Annotated[
    bool,
    typer.Option("--until-decided", help="Add repeats until a lift or a regression is settled."),
]
DetectChange = Annotated[
    float | None, typer.Option(metavar="SHARE", help="The least change that matters, such as 0.2.")
]
Models = Annotated[
    list[str] | None,
    typer.Option(
        "--model",
        "-m",
        autocompletion=project_models,
        help="As <provider>/<model>. Repeatable. Default: skillgrid.toml's models and settings.",
    ),
]
Judge = Annotated[
    str | None,
    typer.Option(
        metavar="MODEL", autocompletion=project_models, help="The model that grades. Default: auto."
    ),
]
Concurrency = Annotated[int | None, typer.Option(help="Calls at once.")]
MaxOutputTokens = Annotated[int | None, typer.Option(help="The most tokens in each reply.")]
AssistantModel = Annotated[
    str | None,
    typer.Option(autocompletion=project_models, help="The model that writes. Default: auto."),
]
CompetitorSkills = Annotated[
    list[str] | None,
    typer.Option(metavar="SKILL", help="A folder or stored skill in the same catalog. Repeatable."),
]

Siblings = Annotated[
    bool,
    typer.Option("--siblings", help="Put the other skills of its plugin or folder in its catalog."),
]

ClientChoice = StrEnum("ClientChoice", {name: name for name in (*ClientName, "native")})  # type: ignore[misc]
Clients = Annotated[
    list[ClientChoice] | None,
    typer.Option(
        help="How skills are presented: in our imitation of a program, or else generic. Repeatable."
    ),
]
Programs = Annotated[
    list[ProgramName] | None,
    typer.Option(help="Run each trial inside this real program, in a sandbox. Repeatable."),
]


def targets(
    models: Sequence[str | Mapping[str, Any]] | None,
    clients: list[ClientChoice] | None,
    programs: list[ProgramName] | None,
    *,
    subscription: bool,
) -> list[dict[str, Any]]:
    """Return a target for each model under each client, and inside each program.

    A model from skillgrid.toml is a whole target, and keeps its own agent unless a flag names one.
    """
    agents: list[dict[str, str]] = [{"client": client} for client in clients or []]
    agents += [{"program": program} for program in programs or []]
    found = []
    for model in models or []:
        if isinstance(model, str):
            found += [{"model": model, **agent} for agent in agents or [_GENERIC]]
        elif agents:
            bare = {key: value for key, value in model.items() if key not in _OF_AN_AGENT}
            found += [bare | agent for agent in agents if bare | agent not in found]
        else:
            found.append(dict(model))
    for target in found:
        if subscription and "program" in target and "/" not in target["model"]:
            target["model"] = f"{target['program']}/{target['model']}"
    return found
