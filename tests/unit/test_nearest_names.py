"""What may have been meant by a mistyped name of a model."""

import pytest

from skillgrid.connections.nearest import nearest_names

KNOWN = ["anthropic/claude-opus-4-7", "openai/gpt-5.4", "openai/gpt-5.4-mini", "lab/gpt-5.4"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("antropic/claude-opus-4-7", ["anthropic/claude-opus-4-7"]),
        ("anthropic/claude-opus-4.7", ["anthropic/claude-opus-4-7"]),
        ("Claude-Opus-4-7", ["anthropic/claude-opus-4-7"]),
        ("openai/claude-opus-4-7", ["anthropic/claude-opus-4-7"]),
        ("opnai/gpt-5.4", ["openai/gpt-5.4", "lab/gpt-5.4"]),
        ("openai/gpt-5.4-mni", ["openai/gpt-5.4-mini", "openai/gpt-5.4", "lab/gpt-5.4"]),
        ("anthropic/x", []),
        ("openai/", []),
    ],
)
def test_the_nearest_names_go_by_the_models_own_name_and_then_its_provider(typed, meant):
    assert nearest_names(typed, KNOWN) == meant
