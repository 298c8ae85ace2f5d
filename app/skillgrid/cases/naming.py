"""What a case is called, for people."""

import re

from skillgrid.kit.text import clip, one_line, quoted

# A key that was made from the prompt ends in a digest, and says nothing that the prompt does not.
_DERIVED_KEY = re.compile(r"(^|-)[0-9a-f]{8}(-\d+)?$")


def chosen_key(key: str) -> str | None:
    """Return the key if the author chose it."""
    return None if _DERIVED_KEY.search(key) else key


def case_name(key: str, prompt: str) -> str:
    """Name a case in a sentence: by the key that its author chose, or else by its prompt."""
    return chosen_key(key) or quoted(prompt, 60)


def case_title(key: str, prompt: str) -> str:
    """Name a case in a table: by its prompt, and the key that its author chose."""
    title = clip(one_line(prompt), 80)
    return f"{title} ({key})" if chosen_key(key) else title
