"""Giving back the 20 MB that importing LiteLLM leaves behind for nothing."""

import sys

import litellm


def free_leftovers() -> None:
    # Claude's tokenizer, parsed only to be written again as the text that LiteLLM uses.
    del litellm.utils.json_data
    # Each of the 7,000 rows has its own copies of the same few names.
    for row in litellm.model_cost.values():
        fields = list(row.items())
        row.clear()
        row.update((sys.intern(name), value) for name, value in fields)
