"""Giving back the 20 MB that importing LiteLLM leaves behind for nothing."""

import sys

import litellm


def free_leftovers() -> None:
    # Claude's tokenizer, parsed only to be written again as the text that LiteLLM uses.
    del litellm.utils.json_data
    # Each of the 7,000 rows has its own copies of the same few names and words.
    for row in litellm.model_cost.values():
        fields = list(row.items())
        row.clear()
        for name, value in fields:
            row[sys.intern(name)] = sys.intern(value) if isinstance(value, str) else value
