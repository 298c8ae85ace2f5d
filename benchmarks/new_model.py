"""How often the report on a new model is right, against a known truth. No model is called.

Run it from the top of the checkout: python -m benchmarks.new_model
"""

from collections import Counter
from collections.abc import Sequence
from itertools import product
from random import Random

from skillgrid.cases.case import Case
from skillgrid.kit.terms import Arm, Outcome
from skillgrid.scoring.grid import CheckMark, Observation
from skillgrid.scoring.model_change import RunOnBoth, model_change
from skillgrid.scoring.model_change_schemas import Movement, Need

SKILLS = 50
BATCHES = 20
REPEATS = 3
MARGIN = 0.2
CASES = [Case.model_validate({"prompt": f"Task {n}", "checks": ["It is done"]}) for n in range(10)]

# A skill's chances of a pass on the new model, without it and with it. On the old, 30% and 90%.
STABLE = (0.3, 0.9)
TRUTHS = {
    "Unchanged": STABLE,
    "Falls to 50%": (0.3, 0.5),
    "Falls to 10%": (0.1, 0.1),
    "Adds 25 points": (0.65, 0.9),
    "Adds nothing, at 95%": (0.95, 0.95),
    "Adds nothing, at 100%": (1, 1),
}


def run_of(name: str, cases: Sequence[Case], new: tuple[float, float], random: Random) -> RunOnBoth:
    trials = []
    for target, chances in (("old", STABLE), ("new", new)):
        for arm, chance in zip((Arm.BASELINE, Arm.FORCED), chances, strict=True):
            for case, _ in product(cases, range(REPEATS)):
                outcome = Outcome.PASSED if random.random() < chance else Outcome.FAILED
                marks = (CheckMark("It is done", outcome),)
                trials.append(Observation(case, target, arm, outcome, checks=marks))
    return RunOnBoth(name, name, None, "old", "new", trials, whole=True)


def main() -> None:
    print("| On the new model | Tasks | `worse` | `maybe_worse` | `not_needed` |")
    print("|---|---|---|---|---|")
    # Each batch has five skills of each truth, and the rest unchanged.
    truths = [*TRUTHS] * 5
    truths += ["Unchanged"] * (SKILLS - len(truths))
    for tasks in (5, 10):
        found: Counter[tuple[str, object]] = Counter()
        for random in map(Random, range(BATCHES)):
            runs = [run_of(str(n), CASES[:tasks], TRUTHS[t], random) for n, t in enumerate(truths)]
            change = model_change(runs, MARGIN)
            found.update((truths[int(run.skill)], run.movement) for run in change.runs)
            found.update((truths[int(skill.skill)], skill.need) for skill in change.skills)
        for truth in TRUTHS:
            skills = BATCHES * truths.count(truth)
            verdicts = (Movement.WORSE, Movement.MAYBE_WORSE, Need.NOT_NEEDED)
            shares = " | ".join(f"{found[truth, verdict] / skills:.0%}" for verdict in verdicts)
            print(f"| {truth} | {tasks} | {shares} |")


if __name__ == "__main__":
    main()
