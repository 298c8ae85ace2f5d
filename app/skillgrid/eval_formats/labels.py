"""Whether a record says that the skill should fire: as a yes or no, or by naming a skill."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.records import Record
from skillgrid.formats.skill import names_skill

_NO_SKILL = ("none", "null", "neither", "")
_SKILL_NAME = re.compile(r"[a-z][a-z0-9]*(?:[-_:/.][a-z0-9]+)*", re.IGNORECASE)


def _names(value: Any) -> list[str]:
    """Return the words of a label that are not yes, no or none."""
    values = value if isinstance(value, list) else [value]
    written = (str(each).strip() for each in values if words.as_boolean(each) is None)
    return [name for name in written if name.casefold() not in _NO_SKILL]


@dataclass(frozen=True)
class Labels:
    """How one file writes its labels."""

    keys: tuple[str, ...]
    skill_name: str
    routing: bool
    """Whether a word other than yes or no can be a skill's name."""
    any_skill_counts: bool
    named_any: bool
    warnings: list[str]

    @classmethod
    def of(cls, records: Sequence[Record], skill_name: str) -> Self:
        keys, warnings = _label_keys(records, skill_name)
        labels = [record.fields[key] for record in records for key in keys if key in record.fields]
        named = {name for label in labels for name in _names(label)}
        only_others = bool(named) and not any(names_skill(name, skill_name) for name in named)
        has_yes = any(words.as_boolean(label) for label in labels)
        # Only a set that also says when no skill should fire can be about a family that we are in.
        family = only_others and not has_yes and not all(map(_names, labels))
        for_names = any(key in each.fields for each in records for key in words.SKILL_LABELS)
        # An odd word in a column of yeses and noes is a slip, not a skill.
        are_all_names = not has_yes and len(named) > 2
        routing = family or not only_others or for_names or are_all_names
        names_decide = not all(_has_yes_or_no(record, keys) for record in records)
        if only_others and names_decide and not skill_name:
            warnings.append("Its labels name skills. Say which one it is for, to have them read.")
        elif family and names_decide:
            warnings.append(
                f"The labels name {', '.join(sorted(named)[:5])}, and never {skill_name}. So every"
                " case that names a skill is taken as one that should trigger this one."
            )
        elif only_others and routing and names_decide:
            warnings.append(
                f"No label names {skill_name}, so no case that names a skill should trigger it."
            )
        return cls(tuple(keys), skill_name, routing, family, bool(named), warnings)

    def read(self, fields: dict[str, Any]) -> tuple[bool | None, str | None]:
        """Take the label out of the fields. Return whether to fire, and the skill that is named."""
        values = {key: fields.pop(key) for key in self.keys if key in fields}
        # A null says that no skill should fire only where labels are the names of skills.
        if not self.named_any and values.get("should_trigger", True) is None:
            del values["should_trigger"]
        if not values:
            return None, None
        named = [name for value in values.values() for name in _names(value)]
        own = [name for name in named if names_skill(name, self.skill_name)]
        expected_skill = next(iter(own or named), None)
        for value in values.values():
            answer = words.as_boolean(value)
            if answer is not None:
                return answer, expected_skill
        if named and not own and not (self.routing and all(map(_SKILL_NAME.fullmatch, named))):
            raise ValueError(f"its label {expected_skill!r} is not true, false or a skill's name")
        return bool(own or (named and self.any_skill_counts)), expected_skill


def _has_yes_or_no(record: Record, keys: Sequence[str]) -> bool:
    return any(words.as_boolean(record.fields.get(key)) is not None for key in keys)


def _label_keys(records: Sequence[Record], skill_name: str) -> tuple[list[str], list[str]]:
    """Return the fields that hold labels in this file, and warnings about doubtful ones."""
    keys = list(words.LABELS)
    warnings = []
    for key in words.LABEL_OR_REFERENCE:
        values = [record.fields[key] for record in records if key in record.fields]
        if values and _are_labels(values, skill_name):
            keys.append(key)
            if not any(map(_names, values)):
                warnings.append(
                    f"{key} is read as should_trigger. Name it expectation if it is the answer."
                )
    return keys, warnings


def _are_labels(values: Sequence[Any], skill_name: str) -> bool:
    named = [name for value in values for name in _names(value)]
    if any(names_skill(name, skill_name) for name in named):
        return all(map(_SKILL_NAME.fullmatch, set(named) - {skill_name}))
    if not named:
        return not any(str(value).strip() in ("0", "1") for value in values)
    says_no_skill = any(str(value).strip().casefold() in _NO_SKILL for value in values)
    return says_no_skill and all(_SKILL_NAME.fullmatch(name) and name.islower() for name in named)
