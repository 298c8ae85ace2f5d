"""Writes a made-up repository of skills: python -m benchmarks.repository FOLDER [SKILLS]."""

import json
import sys
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from random import Random

from benchmarks.repository_words import (
    ADVICE,
    HEADINGS,
    LEAD_INS,
    SCOPES,
    SUBJECTS,
    TASKS,
    UNRELATED_REQUESTS,
    Subject,
    Task,
)


@dataclass(frozen=True)
class WrittenSkill:
    name: str
    path: Path
    description: str
    requests: list[str]
    """What users ask of it. These are its probes that should fire, if it has probes."""
    has_probes: bool
    has_evals: bool


@dataclass(frozen=True)
class Repository:
    folder: Path
    skills: list[WrittenSkill]
    near_duplicates: list[tuple[str, str]]
    """The names in each planted pair: the original, then the skill that rewords it."""


def write_repository(
    folder: Path,
    skills: int = 200,
    *,
    near_duplicates: int = 0,
    probes_share: float = 1.0,
    evals_share: float = 0.3,
    seed: int = 0,
) -> Repository:
    """Write so many skills, counting the near-duplicates. The same arguments give the same files.

    Each is at `plugins/TEAM/SUBJECT/skills/NAME`. Those of one plugin share a subject, and so many
    words, but only a planted pair shares both its subject and its task.
    """
    random = Random(seed)
    topics = list(product(SUBJECTS, TASKS))
    originals = skills - near_duplicates
    if not near_duplicates <= originals <= len(topics):
        raise ValueError(f"There can be {len(topics)} skills, and one near-duplicate of each.")

    def write(subject: Subject, task: Task, wording: int, name: str) -> WrittenSkill:
        plugin = folder / "plugins" / subject.team / subject.name
        _write_json(plugin / ".claude-plugin" / "plugin.json", {"name": subject.name})
        skill = WrittenSkill(
            name=name,
            path=plugin / "skills" / name,
            description=_description(subject, task, wording, random),
            requests=[request.format(subject.things) for request in task.requests],
            has_probes=random.random() < probes_share,
            has_evals=random.random() < evals_share,
        )
        _write_skill(skill, subject, random)
        return skill

    written, pairs = [], []
    for number, (subject, task) in enumerate(random.sample(topics, originals)):
        wording = random.randrange(2)
        name, other_name = (f"{subject.name}-{verb}" for verb in task.names)
        written.append(write(subject, task, wording, name))
        if number < near_duplicates:
            written.append(write(subject, task, 1 - wording, other_name))
            pairs.append((name, other_name))
    _write(folder / "README.md", "# Skills\n\nA made-up repository of skills.\n")
    return Repository(folder, sorted(written, key=lambda skill: skill.path), pairs)


def _description(subject: Subject, task: Task, wording: int, random: Random) -> str:
    *terms, last_term = random.sample(subject.terms, random.randint(2, len(subject.terms)))
    sentences = [
        random.choice(SCOPES).format(f"{', '.join(terms)} and {last_term}"),
        f"{random.choice(LEAD_INS)} {task.occasions[wording]}.",
    ]
    random.shuffle(sentences)
    return " ".join([task.openings[wording].format(subject.things) + ".", *sentences])


def _write_skill(skill: WrittenSkill, subject: Subject, random: Random) -> None:
    body = "\n".join(
        _section(heading, subject, random) for heading in HEADINGS[: random.randint(2, 6)]
    )
    if random.random() < 0.4:
        body += "\nFor unusual cases, see [the notes](references/notes.md).\n"
        _write(skill.path / "references" / "notes.md", _section("Notes", subject, random))
    frontmatter = f"name: {skill.name}\ndescription: {skill.description}"
    _write(skill.path / "SKILL.md", f"---\n{frontmatter}\n---\n\n# {skill.name}\n\n{body}")

    if skill.has_probes:
        probes = [{"query": request, "should_trigger": True} for request in skill.requests]
        probes.append({"query": random.choice(UNRELATED_REQUESTS), "should_trigger": False})
        _write_json(skill.path / "evals" / "triggers.json", probes)
    if skill.has_evals:
        evals = [
            {
                "id": number,
                "prompt": f"{request}\n\nMind the {term}.",
                "expectations": [f"The answer deals with {term}"],
            }
            for number, (request, term) in enumerate(
                zip(skill.requests, subject.terms, strict=False), 1
            )
        ]
        _write_json(skill.path / "evals" / "evals.json", {"skill_name": skill.name, "evals": evals})


def _section(heading: str, subject: Subject, random: Random) -> str:
    lines = [
        "- " + advice.format(term=random.choice(subject.terms), things=subject.things)
        for advice in random.sample(ADVICE, random.randint(4, len(ADVICE)))
    ]
    return f"## {heading}\n\n" + "\n".join(lines) + "\n"


def _write_json(file: Path, document: object) -> None:
    _write(file, json.dumps(document, indent=2) + "\n")


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


if __name__ == "__main__":
    write_repository(Path(sys.argv[1]), *map(int, sys.argv[2:3]))
