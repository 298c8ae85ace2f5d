"""What the terminal says of a case that broke on more than one model."""

import json

from skillgrid.simulator.exchange import Completion
from tests.support.samples import CLAUDE, GPT, check, skill_md
from tests.support.scripts import script

CASES = [
    {
        "id": "sencha",
        "prompt": "How do I brew sencha?",
        "checks": [check("contains", text="70 °C"), check("contains", text="minute")],
    }
]


def test_a_run_a_comparison_and_the_checks_name_every_target(skillgrid, tmp_path, simulator):
    simulator.script = script(lambda call: Completion(call.system))
    folder = tmp_path / "tea-timer"
    (folder / "evals").mkdir(parents=True)
    (folder / "evals/evals.json").write_text(json.dumps(CASES))
    for body in ("70 °C for a minute.", "A minute."):
        (folder / "SKILL.md").write_text(skill_md(body=body))
        ran = skillgrid("run", folder, "--kind", "regression", "-m", GPT, "-m", CLAUDE)

    checks = skillgrid("history", folder, "--checks").stdout
    head, base = (
        json.loads(line)["id"] for line in skillgrid("runs", "--json").stdout.splitlines()
    )
    compared = skillgrid("compare", base, head).stdout

    said = " ".join(ran.stdout.split())
    assert f"Trials that passed: 1/1 to 0/1 on {GPT}; 1/1 to 0/1 on {CLAUDE}." in said
    assert "70 °C 2/2 0/2" in " ".join(checks.split())
    assert [f"failed on {model}." in compared for model in (GPT, CLAUDE)] == [True, True]
