"""Whether a skill is any good, and what to change: the stages of trials, and the verdict."""
