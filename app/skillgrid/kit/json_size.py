"""The size of JSON, found without the time and memory that parsing it takes."""


def has_more_values(text: str, most: int) -> bool:
    """Say, without parsing it, whether JSON is sure to have more keys and values than this."""
    if _fewest_values(text) <= most:
        return False
    unescaped = text.replace("\\\\", "").replace('\\"', "")
    if unescaped.count('"') > 2 * most:
        return True
    outside_strings = "".join(unescaped.split('"')[::2])
    return _fewest_values(outside_strings) > most


def _fewest_values(text: str) -> int:
    return max(text.count(",") + text.count(":"), text.count("[") + text.count("{"))
