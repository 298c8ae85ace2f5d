"""The eval file that `skillgrid init` gives a skill, made from its description with no model."""

import json
import re
from pathlib import Path

from skillgrid.formats.readings.claude_code import is_for_users_only
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import ProgramName
from skillgrid.kit.text import clip, one_line, words_of
from skillgrid.local.eval_files import EvalFile, LocalSkill, evals_folder
from skillgrid.local.skill_folder import errors_with_path

STARTER_FILE = "starter.yaml"

_OPENINGS = ("I need help with this: ", "My request is about this: ")
_UNRELATED_REQUESTS = (
    "What is the capital of Mongolia?",
    "Suggest a name for my goldfish.",
    "How far away is Saturn?",
    "Who composed the opera Carmen?",
)
_LONGEST_TOPIC = 240
_LEAD_IN = re.compile(
    r"(?i)^(?:use|trigger|invoke|activate)(?: (?:this skill|this|it))? (?:when(?:ever)?|for|to|if) "
    r"(?:(?:the|a) user (?:asks|wants|needs)(?: (?:to|for|about))? )?"
)
# Characters that Python's JSON leaves bare, and that YAML refuses or takes for the end of a line.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")

_HEADER = """\
# A start, written by `skillgrid init` with no model. These cases only echo the skill's
# description, so a pass says little. Rewrite them as your users would put them, and add more.
# Or delete this file, and `skillgrid generate` has a model write cases.
"""
_PROBES = """\
cases:
  # Requests that the skill should be loaded for.
  - key: fires-1
    prompt: {0}
    should_trigger: true
  - key: fires-2
    prompt: {1}
    should_trigger: true

  # Requests that it should leave alone. The best are near misses: close to its subject.
  - key: stays-off-1
    prompt: {2}
    should_trigger: false
  - key: stays-off-2
    prompt: {3}
    should_trigger: false
"""
_TASK = """\
cases:
  # No model can choose this skill by itself, so it is loaded, and only its answer is checked.
  - key: task-1
    prompt: {0}
    checks:
      - {1}
"""
_EXAMPLE_OF_CHECKS = """
  # To check the answer too, take the "# " off these lines and fill them in.
  # A model judges a sentence, and code checks a list of words.
  # - key: good-answer
  #   prompt: "A real request, with all that it takes to answer it"
  #   checks:
  #     - "Gives the answer before any explanation"
  #   must_contain: ["a word that every good answer has"]
"""


def write_starter(local: LocalSkill) -> Path:
    """Write the skill's starter file, and return its path. Raises Invalid if one is there."""
    path = evals_folder(local) / STARTER_FILE
    with errors_with_path(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(starter_text(local.skill))
    return path


def starter_text(skill: Skill) -> str:
    first, last = _topics(skill)
    if skill.description and not is_for_users_only(skill.readings[ProgramName.CLAUDE_CODE]):
        prompts = [_OPENINGS[0] + first, _OPENINGS[1] + last, *_unrelated_to(skill)]
        cases = _PROBES.format(*map(_quoted, prompts))
    else:
        check = f"The answer is about this: {first}"
        cases = _TASK.format(_quoted(_OPENINGS[0] + first), _quoted(check))
    return _HEADER + cases + _EXAMPLE_OF_CHECKS


def is_unedited_starter(file: EvalFile) -> bool:
    """Say whether it is a starter file that has no request of the author's own yet."""
    return file.path.name == STARTER_FILE and all(
        case.prompt.startswith(_OPENINGS) or case.prompt in _UNRELATED_REQUESTS
        for case in file.read.cases
    )


def _topics(skill: Skill) -> tuple[str, str]:
    """Return what the skill says that it does, and when it says that it is to be used."""
    description = one_line(skill.description) or skill.name.replace("-", " ")
    sentences = re.split(r"(?<=[.!?]) (?=[A-Z])", description)
    when = next(filter(_LEAD_IN.match, sentences[1:]), sentences[0])
    what, when = (clip(_LEAD_IN.sub("", each), _LONGEST_TOPIC) for each in (sentences[0], when))
    return what, when


def _unrelated_to(skill: Skill) -> list[str]:
    own_words = {word for word in words_of(f"{skill.name} {skill.description}") if len(word) > 3}

    def shared_words(request: str) -> int:
        return len(own_words.intersection(words_of(request)))

    return sorted(_UNRELATED_REQUESTS, key=shared_words)[:2]


def _quoted(text: str) -> str:
    return json.dumps(_UNPRINTABLE.sub(" ", text), ensure_ascii=False)
