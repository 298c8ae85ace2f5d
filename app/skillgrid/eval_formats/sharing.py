"""One eval file for many assets: each case goes to the asset that its tags name."""

from collections.abc import Iterable, Sequence

from skillgrid.cases.case import Case
from skillgrid.formats.skill import names_skill
from skillgrid.kit.terms import SkillType
from skillgrid.kit.text import count

_ASSET_TAGS = tuple(f"{kind}:" for kind in (*SkillType, "agent"))


def assets_named(case: Case) -> list[str]:
    return [tag for tag in case.tags if tag.startswith(_ASSET_TAGS)]


def cases_naming(cases: Iterable[Case], asset_type: SkillType, *names: str) -> list[Case]:
    return [
        case
        for case in cases
        if any(_names_asset(tag, asset_type, names) for tag in assets_named(case))
    ]


def names_other_assets(cases: Iterable[Case], asset_type: SkillType, *names: str) -> bool:
    tags = (tag for case in cases for tag in assets_named(case))
    return not all(_names_asset(tag, asset_type, names) for tag in tags)


def _names_asset(tag: str, asset_type: SkillType, names: Sequence[str]) -> bool:
    kind, _, label = tag.partition(":")
    return kind == asset_type and any(names_skill(label, name) for name in names)


def own_cases(
    cases: Sequence[Case], asset_type: SkillType, *names: str
) -> tuple[list[Case], list[str]]:
    """Return a file's cases without those for other assets, and warnings about that."""
    ours = {case.key for case in cases_naming(cases, asset_type, *names)}
    others = {case.key for case in cases if assets_named(case)} - ours
    if not others or not any(names):
        return list(cases), []
    if not ours:
        return list(cases), [
            f"Its tags name other assets, and never {names[0]}. All its cases are taken."
        ]
    kept = [case for case in cases if case.key not in others]
    return kept, [f"Left out: {count(len(others), 'case')} for other assets."]
