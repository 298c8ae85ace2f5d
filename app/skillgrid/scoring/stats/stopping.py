"""The rule for stopping once more samples cannot change which side of a threshold a rate is on."""


def settled(yes: int, no: int, remaining: int, threshold: float) -> bool:
    """Say whether the share of `yes` stays on its side, however the remaining samples go."""
    if yes + no == 0:
        return False
    total = yes + no + remaining
    return yes / total >= threshold or (yes + remaining) / total < threshold
