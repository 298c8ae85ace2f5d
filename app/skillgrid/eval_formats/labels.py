"""Whether a record says that the skill should fire: as a yes or no, or by naming a skill."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.records import Record
from skillgrid.formats.skill import names_skill

_NOBODY = ("none", "null", "neither", "")
_SKILL_NAME = re.compile(r"[a-z][a-z0-9]*(?:[-_:/.][a-z0-9]+)*", re.IGNORECASE)


def _names(value: Any) -> list[str]:
    values = value if isinstance(value, list) else [value]
    spelt = (str(each).strip() for each in values if words.as_boolean(each) is None)
    return [name for name in spelt if name.casefold() not in _NOBODY]


@dataclass(frozen=True)
class Labels:
    """How one file spells its labels."""

    keys: tuple[str, ...]
    skill_name: str
    routing: bool
    """Whether a word other than yes or no can be a skill's name."""
    any_skill_counts: bool
    named_any: bool
    warnings: list[str]

    @classmethod
    def of(cls, records: Sequence[Record], skill_name: str) -> Self:
        keys, warnings = list(words.LABELS), []
        for key in words.LABEL_OR_REFERENCE:
            values = [record.fields[key] for record in records if key in record.fields]
            if values and _are_labels(values, skill_name):
                keys.append(key)
                if not any(map(_names, values)):
                    warnings.append(
                        f"{key} is read as should_trigger. Name it expectation if it is the answer."
                    )
        labels = [record.fields[key] for record in records for key in keys if key in record.fields]
        named = {name for label in labels for name in _names(label)}
        foreign = bool(named) and not any(names_skill(name, skill_name) for name in named)
        # An odd word in a column of yeses and noes is a slip, not a skill.
        yeses = any(words.as_boolean(label) for label in labels)
        routing = not (foreign and yeses) or any("expected_skill" in r.fields for r in records)
        # Only a set that also says when no skill should fire can be about a family that we are in.
        family = foreign and not yeses and not all(map(_names, labels))
        routing &= (
            family
            or not foreign
            or len(named) > 2
            or any("expected_skill" in r.fields for r in records)
        )
        if foreign and not family and routing:
            warnings.append(
                f"No label names {skill_name}, so no case that names a skill should trigger it."
            )
        if family:
            warnings.append(
                f"The labels name {', '.join(sorted(named)[:5])}, and never {skill_name}. So every"
                " case that names a skill is taken as one that should trigger this one."
            )
        return cls(tuple(keys), skill_name, routing, family, bool(named), warnings)

    def read(self, fields: dict[str, Any]) -> tuple[bool | None, str | None]:
        """Takes the label out of the fields: should it fire, and which skill is named?"""
        values = {key: fields.pop(key) for key in self.keys if key in fields}
        # A null says that no skill should fire only where labels are the names of skills.
        if not self.named_any and values.get("should_trigger", True) is None:
            del values["should_trigger"]
        if not values:
            return None, None
        named = [name for value in values.values() for name in _names(value)]
        own = [name for name in named if names_skill(name, self.skill_name)]
        winner = next(iter(own or named), None)
        said = (
            answer for value in values.values() if (answer := words.as_boolean(value)) is not None
        )
        if (answer := next(said, None)) is not None:
            return answer, winner
        if named and not own and not (self.routing and all(map(_SKILL_NAME.fullmatch, named))):
            raise ValueError(f"its label {winner!r} is not true, false or a skill's name")
        return bool(own or (named and self.any_skill_counts)), winner


def _are_labels(values: Sequence[Any], skill_name: str) -> bool:
    named = [name for value in values for name in _names(value)]
    if any(names_skill(name, skill_name) for name in named):
        return all(map(_SKILL_NAME.fullmatch, set(named) - {skill_name}))
    if not named:
        return not any(str(value).strip() in ("0", "1") for value in values)
    nobody = any(str(value).strip().casefold() in _NOBODY for value in values)
    return nobody and all(_SKILL_NAME.fullmatch(name) and name.islower() for name in named)
