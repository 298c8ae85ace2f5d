"""The text of a new skillgrid.toml."""

import json

from skillgrid.cli.init.models import FoundModels
from skillgrid.simulator.built_in import JUDGE

_HEADER = """\
# Skillgrid's settings for this folder and all below it. Commands use them unless --model is given.
# Keys never go here: they stay in the environment, or in `skillgrid connection add`.
"""
_SIMULATED = """\
# SIMULATED: a stand-in that only counts shared words, so its scores say nothing of real models.
# Once you have a key, name a model such as "anthropic/claude-haiku-4-5" in `models`,
# and delete `judge` and `assistant_model`.
"""
_SUBSCRIPTION = """\
# Runs your own signed-in program, on this machine and outside Skillgrid's sandbox.
# It uses your plan's allowance, which no budget can cap. Check that your plan's terms allow it.
subscription = true
"""
_JUDGE = """\
# The model that grades. By default, a cheap one that you have a key for.
# judge = "auto"
"""
_OTHER_SETTINGS = """\
# The most that a command may spend when it takes the models above. A watch has it for each round.
# Without it, a costly command asks first, and `ci` has $5.
# budget_usd = 5

# Trials of each case on each model. More give surer results.
# repeats = 3
"""


def project_text(found: FoundModels) -> str:
    models = f"models = {json.dumps(found.models, ensure_ascii=False)}\n"
    if found.simulated:
        # Named, or a key that is set later would be billed for grading simulated answers.
        parts = [f'{_SIMULATED}{models}judge = "{JUDGE}"\nassistant_model = "{JUDGE}"\n']
    elif found.on_subscription:
        parts = [models, _SUBSCRIPTION, _JUDGE]
    else:
        parts = [models + _in_a_program(found), _JUDGE]
    return "\n".join([_HEADER, *parts, _OTHER_SETTINGS])


def _in_a_program(found: FoundModels) -> str:
    """Return a comment that shows how to use the programs that are installed."""
    model = json.dumps(found.models[0], ensure_ascii=False)
    return "".join(
        f'# To run inside {program.in_prose}, add: {{ model = {model}, program = "{program}" }}\n'
        for program in found.programs
    )
