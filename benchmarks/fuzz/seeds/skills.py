"""Skills, and the files of a project."""

from typing import Any

import yaml

from benchmarks.fuzz.target import Shaped, as_one_text, as_yaml, from_bytes, seeds_of_files
from skillgrid.formats.archive import pack

YAML = """\
name: tea-timer
description: >-
  Gives steeping times. Use for questions
  about brewing tea.
when_to_use: "When tea is \\"bitter\\"" # or weak
allowed-tools: [Read, 'Bash(ls:*)']
arguments: [tea, cups]
paths: "teas/*.{md,txt}, pots/**"
disable-model-invocation: false
compatibility: Needs a kettle
metadata: &shared
  version: 1.50
  packages: {python: [kettle>=2], npm: ["@tea/pot@^1"]}
other:
  <<: *shared
  steps:
    - |
      Boil.
"""
MARKDOWN = """\
# Tea

Steep $tea for $ARGUMENTS[0] minutes, or \\$1. Now: !`date +%H`. Run `scripts/brew.py --hot`.

## Greens

- See [the greens](references/greens.md#sencha "Greens") and ![a pot](<assets/a%20pot.png>).
  1. Read ${CLAUDE_SKILL_DIR}/references/greens.md, or @references/*.md.

> Never **boil** them.

| Tea | Minutes |
|---|:-:|
| `a|b` \\| c | 2 |

### Code

```!
python ./scripts/brew.py
```
"""
MAIN = f"---\n{YAML}---\n{MARKDOWN}"
FILES = {
    "SKILL.md": MAIN,
    "references/greens.md": "# Sencha\n\nSee [the script](../scripts/brew.py).\n",
    "scripts/brew.py": '# /// script\n# dependencies = ["kettle>=2"]\n# ///\nimport kettle\n',
    "requirements.txt": "kettle[steam]>=2,<3 ; python_version > '3' # hot\n",
    "package.json": '{"dependencies": {"pot": "^1.2"}}',
    "agents/openai.yaml": "policy: {allow_implicit_invocation: false, products: [codex]}",
}


def _with_frontmatter(fields: Any) -> str:
    return f"---\n{as_yaml(fields)}---\n{MARKDOWN}"


_FIELDS = yaml.safe_load(YAML)
YAMLS = [YAML, Shaped(_FIELDS, as_yaml)]
MAINS = [
    MAIN,
    "\ufeff---\r\nname: tea\r\ndescription: Use when: tea [is] hot\r\n\tand wet\r\n---\r\nBoil.",
    Shaped(_FIELDS, _with_frontmatter),
]
FOLDERS = [
    *seeds_of_files(FILES),
    Shaped(_FIELDS, lambda fields: as_one_text(FILES | {"SKILL.md": _with_frontmatter(fields)})),
]
ENCODED = [from_bytes("thé,vert\r\n".encode(name) * 4) for name in ("utf-8", "utf-16", "cp1252")]
ZIPS = [
    from_bytes(pack("tea", {"SKILL.md": b"Boil. " * 9, "evals/evals.json": b'[{"query": "Tea?"}]'}))
]

PROMPT = """\
---
applyTo: "**/*.{md,txt}, teas/*"
---
Steep ${input:tea:sencha} for ${input:time}, time="2 min". Ask a@tea.example about teas/green.md.
"""

GITIGNORE = "# Built\n/build/\n*.py[cod]\n!keep.pyc\ndocs/**/a?.md\n\\#notes\ntea/*a*a\n"
PROJECT_FILE = """\
models = ["sim-a/eager", {model = "sim-b/steady", client = "codex"}]
budget_usd = 1.5
repeats = 2
fail_on = "regression"
assets = ["skills/*"]

[fields]
ask = "prompt"
"""
