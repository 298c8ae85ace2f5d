"""When the rest of a trigger cell's repeats can no longer change its verdict."""


def settled(fired: int, dormant: int, remaining: int, fire_rate: float) -> bool:
    """Whether the cell stays on its side of `fire_rate` however the remaining trials go."""
    if not fired + dormant:
        return False
    trials = fired + dormant + remaining
    return fired / trials >= fire_rate or (fired + remaining) / trials < fire_rate
