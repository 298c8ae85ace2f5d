"""A repository that has some of everything that a run of a folder must get right."""

import json

from tests.support.samples import probes, skill_md

SHARED_CASES = """\
- {prompt: 'How long for sencha?', expectations: [Says two minutes], tags: ['skill:tea-timer']}
- {prompt: 'How fine a grind?', expectations: [Says coarse], tags: ['skill:coffee']}
"""


def as_texts(files):
    return {path: c if isinstance(c, str) else json.dumps(c) for path, c in files.items()}


def repository(prompt="Total the orders."):
    tasks = [{"id": "total", "prompt": prompt, "files": ["data/orders.csv"], "checks": ["Says 3"]}]
    return {
        ".git/HEAD": "ref: refs/heads/main",
        ".gitignore": "build/\n",
        ".env": "TOKEN=canary",
        "README.md": "Nothing reads this canary.",
        "node_modules/left-pad/SKILL.md": skill_md("canary"),
        "build/old/SKILL.md": skill_md("canary"),
        "data/orders.csv": "tea,1\ntea,2\n",
        "evals/promptfooconfig.yaml": SHARED_CASES,
        "skills/tea-timer/SKILL.md": skill_md(),
        "skills/tea-timer/.env": "TOKEN=canary",
        "skills/tea-timer/references/table.md": "Sencha: 2 minutes.",
        "skills/tea-timer/evals/evals.json": {"runs": 2, "evals": tasks},
        "skills/tea-timer/evals/triggers.json": probes(1, 1),
        "skills/coffee/SKILL.md": skill_md("coffee", "Grinds beans. Use for coffee."),
        "skills/broken/SKILL.md": skill_md("broken"),
        "skills/broken/evals/evals.json": '{"evals": [{"prompt": "Cut off',
        ".claude/skills/bare/SKILL.md": skill_md("bare", "Has no cases."),
    }
