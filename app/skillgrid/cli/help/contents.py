"""What the help pages list under each heading. A test fails for whatever has no place here."""

COMMANDS_BY_TASK = {
    "Get started": ("init", "demo", "doctor"),
    "Test a skill": ("run", "assess", "lint", "preview"),
    "Write cases": ("generate", "save", "convert"),
    "Improve a skill": ("improve", "optimize", "trim", "apply", "diff", "pull"),
    "Look after many skills": ("status", "collisions", "new-model", "schedule"),
    "Guard a repository": ("ci", "graduation"),
    "Read results": ("runs", "jobs", "batches", "show", "history", "compare", "export"),
    "Check or redo a result": ("confirm", "retry", "regrade", "review", "judge", "cancel"),
    "Connect models": ("connection", "prices"),
    "Run a server": ("serve", "worker", "token", "project", "secrets"),
}

# A flag that only one or two commands have is listed first, under "Options".
FLAGS_BY_TASK = {
    "Choose the models": (
        "--model",
        "--old",
        "--new",
        "--judge",
        "--assistant-model",
        "--user-model",
        "--client",
        "--program",
        "--subscription",
    ),
    "Choose the cases": ("--suite", "--case", "--tag", "--map", "--skip-ungraded-checks"),
    "Add other skills": ("--competitor", "--siblings", "--installed"),
    "Get a surer result": (
        "--repeats",
        "--until-decided",
        "--detect-change",
        "--margin",
        "--reference",
        "--fail-on",
    ),
    "Limit each trial": (
        "--max-turns",
        "--max-user-turns",
        "--max-output-tokens",
        "--max-seconds",
        "--workspace",
        "--shell",
        "--install",
    ),
    "Control the cost": (
        "--budget",
        "--yes",
        "--allow-unpriced",
        "--reuse",
        "--stop-early",
        "--concurrency",
    ),
    "General": (
        "--json",
        "--server",
        "--version",
        "--install-completion",
        "--show-completion",
        "--help",
    ),
}

_OPUS = "anthropic/claude-opus-4-7"
_GPT = "openai/gpt-5.5"

# By the words after `skillgrid`. Each example has the command's arguments alone.
EXAMPLES = {
    "init": ("", f"skills -m {_OPUS}"),
    "demo": ("", "my-skill --serve"),
    "doctor": ("", f"-m {_GPT} --yes"),
    "run": ("", "my-skill --watch", f"my-skill -m {_GPT} --repeats 3 --budget 2"),
    "assess": ("my-skill", f"my-skill -m {_OPUS} --budget 5 --save"),
    "lint": ("my-skill", "skills --all"),
    "preview": ("my-skill", "my-skill --program claude-code --installed"),
    "generate": ("my-skill", "my-skill --regression-cases 10"),
    "save": ("JOB my-skill",),
    "convert": ("promptfooconfig.yaml --out evals/evals.json",),
    "improve": ("my-skill", "my-skill --write --verify"),
    "optimize": ("my-skill --write",),
    "trim": ("my-skill --budget 10",),
    "apply": ("JOB my-skill --only 1 --only 3",),
    "diff": ("my-skill", "my-skill --base 1 --head 3"),
    "pull": ("my-skill --version 2 --dry-run",),
    "status": ("skills",),
    "collisions": ("skills",),
    "new-model": (f"skills --old openai/gpt-5.4 --new {_GPT}",),
    "schedule add": ('skills --name nightly --cron "0 3 * * *" --budget 2',),
    "schedule list": ("",),
    "schedule show": ("nightly",),
    "schedule fire": ("nightly",),
    "schedule accept": ("nightly --skill my-skill",),
    "schedule pause": ("nightly",),
    "schedule resume": ("nightly",),
    "schedule remove": ("nightly",),
    "ci": ("--changed-since origin/main",),
    "graduation list": ("my-skill",),
    "graduation approve": ("my-skill my-case --approver Ada | git apply",),
    "graduation rollback": ("my-skill my-case --approver Ada | git apply",),
    "graduation log": ("",),
    "runs": ("my-skill --limit 5",),
    "jobs": ("--type assess",),
    "batches": ("--status running",),
    "show": ("RUN",),
    "history": ("my-skill",),
    "compare": ("RUN LATER_RUN",),
    "export": ("RUN --format html > report.html",),
    "confirm": ("RUN LATER_RUN --repeats 10",),
    "retry": ("RUN", "RUN --until-decided --budget 5"),
    "regrade": (f"RUN --judge {_OPUS}",),
    "review": ('TRIAL passed --comment "Both answers are right"',),
    "judge check": ("anthropic/claude-haiku-4-5",),
    "cancel": ("RUN",),
    "connection add": (
        "openai --key-from MY_OPENAI_KEY",
        "local --base-url http://localhost:8080/v1",
    ),
    "connection list": ("",),
    "connection remove": ("local",),
    "prices update": ("", "prices.json --as-of 2026-06-01"),
    "prices set": (f"{_GPT}=5,30",),
    "serve": ("", "--port 9000 --no-worker"),
    "worker": ("--port 9001",),
    "token create": ("--project docs --scope run --name ci",),
    "token list": ("",),
    "token revoke": ("TOKEN",),
    "project list": ("",),
    "project limit": ("docs 50", "docs none"),
    "secrets new-key": ("",),
    "secrets rotate": ("",),
}

FIRST_COMMANDS = ("skillgrid init", "skillgrid run --watch", "skillgrid run --help")


def examples_of(command: str) -> list[str]:
    return [f"skillgrid {command} {arguments}".strip() for arguments in EXAMPLES.get(command, ())]
