"""An eval file that comes by itself: one skill's cases of it, and the run that suits them."""

from dataclasses import replace

from skillgrid.batches.fitting import fit_without_models
from skillgrid.batches.kinds import Material
from skillgrid.eval_formats.reader import SuiteFile
from skillgrid.eval_formats.sharing import own_cases
from skillgrid.kit.terms import SkillType
from skillgrid.kit.text import count, listed
from skillgrid.settings import Settings
from skillgrid.suites.schemas import ReadSuite

_MOST_NAMED = 5


def preview_file(
    read: SuiteFile, skill_name: str, skill_type: SkillType, settings: Settings
) -> ReadSuite:
    cases, warnings = own_cases(read.cases, skill_type, skill_name)
    account = replace(read, cases=cases).account
    if missing := account.missing_files:
        warnings.append(
            f"Its cases need {count(len(missing), 'file')} that did not come with it:"
            f" {listed(missing, _MOST_NAMED)}. They cannot pass like this. Pick the skill's whole"
            " folder, which brings its files along."
        )
    labelled = [case.labelled_for(skill_name) for case in cases]
    material = Material(labelled, skill_name, skill_type, bool(read.setup), read.kind)
    chosen = fit_without_models(material, settings, as_one_run=True)
    gradable = set(chosen.case_keys)
    return ReadSuite(
        cases=cases,
        setup=read.setup,
        packages=read.packages,
        repeats=read.repeats,
        warnings=[*read.warnings, *warnings],
        account=account,
        kind=read.kind,
        suitable_kind=chosen.kind if gradable else None,
        arms=chosen.arms,
        advisory=chosen.advisory,
        ungradable_keys=[case.key for case in cases if case.key not in gradable],
        missing_files=account.missing_files,
    )
