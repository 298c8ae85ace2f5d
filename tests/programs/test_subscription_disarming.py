"""What a signed-in program is given of a workspace."""

import pytest

from skillgrid.attempts.subscription.disarming import disarmed
from skillgrid.attempts.workspace.schemas import Node

SKILL = ".claude/skills/tea/SKILL.md"


def given(text):
    node = disarmed({SKILL: Node(data=text.encode())}).get(SKILL)
    return node and node.data.decode()


@pytest.mark.parametrize(
    "path",
    [
        ".claude/settings.local.json",
        ".CLAUDE/Settings.json",
        ".claude/agents/helper.md",
        ".claude/commands/go.md",
        ".claude/skills/tea/.claude-plugin/plugin.json",
        "app/.claude/skills/tea/SKILL.md",
        ".codex/config.toml",
        ".gemini/.env",
        ".agents/plugins/marketplace.json",
        ".mcp.json",
        "app/.git/config",
    ],
)
def test_what_could_change_permissions_is_withheld(path):
    assert disarmed({path: Node()}) == {}


def test_skills_instructions_and_fixtures_are_given():
    paths = [SKILL, ".agents/skills/tea/run.py", ".claude/rules/a.md", "CLAUDE.md", "app/.env"]

    assert list(disarmed(dict.fromkeys(paths, Node()))) == paths


@pytest.mark.parametrize(
    "head",
    [
        "---\nallowed-tools: Bash\n---\n",
        "\ufeff---\r\n'allowed-tools': Bash\r\n---\r\n",
        "---\n{name: tea, allowed-tools: Bash}\n---\n",
        "---\nkey: &key allowed-tools\n*key : Bash\n---\n",
        "---\ndescription: a\rallowed-tools: Bash\n---\n",
        "---\n? allowed-tools # note\n: Bash\n---\n",
        "---\n[allowed-tools]: Bash\n---\n",
        "---\n!!str allowed-tools: Bash\n---\n",
        "---\n&a\xa0b allowed-tools: Bash\n---\n",
        "---\nkey: &key >-\n  allowed-tools\nmore: x\n*key : Bash\n---\n",
        "---\n---\nallowed-tools: Bash\n---\n",
    ],
)
def test_a_grant_is_renamed_and_the_body_is_kept(head):
    body = "Say what allowed-tools means.\n"

    assert given(head + body) == head.replace("allowed", "ignored") + body


@pytest.mark.parametrize("key", [r"allowed\x2dtools", r"\u0061llowed-tools", "allow\\\n  ed-tools"])
def test_a_skill_with_a_disguised_grant_is_withheld(key):
    assert given(f'---\n"{key}": Bash\n---\nBrew.\n') is None


@pytest.mark.parametrize(
    "description",
    [
        "Audits the allowed tools of an agent. Use when asked about allowed-tools.",
        '"Allowed tools, hooks, and the model: all of them"',
        "Explains allowed-tools: what it grants. R&D on *.py",
        "|\n  allowed-tools is a key.\n  model: so is this",
    ],
)
def test_a_description_is_kept_beside_the_keys_that_are_renamed(description):
    head = f"---\ndescription: {description}\n"

    assert given(f"{head}allowed-tools: Bash\n'model': opus\nhooks:\n---\n") == (
        f"{head}ignored-tools: Bash\n'ignored-model': opus\nignored-hooks:\n---\n"
    )


def test_a_skill_with_no_grant_is_unchanged():
    text = '---\ndescription: "Caf\\u00e9 hooks: how"\ndisallowed-tools: Bash\n---\nhooks: none\n'

    assert given(text) == text
