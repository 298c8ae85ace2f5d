"""Rehearsing each distinct trial once: in a request, and from one request to the next.

A run is estimated and then created, and made again after each edit. What is kept is only counts
of tokens, under a digest of all that went into them, so nothing here can go stale.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from threading import Lock

from cachetools import LRUCache

from skillgrid.attempts.clients import CLIENTS
from skillgrid.cases.case import Case
from skillgrid.formats.skill import Skill
from skillgrid.planning.assembly import catalog_order
from skillgrid.planning.pacing import Pacer
from skillgrid.planning.plan import PlannedRun, PlannedTrial
from skillgrid.planning.rehearsal import Rehearsal, rehearse

# The fields of a plan that no call depends on. Any other is taken to matter.
_NOT_IN_A_CALL = {
    "repeats",
    "concurrency",
    "diagnose",
    "thresholds",
    "fail_on",
    "reuse",
    "stop_early",
    "until_decided",
    "detect_change",
    "allow_unpriced",
}
_MOST_KEPT = 30_000
"""Of forecasts and their calls, which is under 10 MB."""


def _size_of(rehearsal: Rehearsal) -> int:
    return sum(1 + len(forecast.calls) for forecast in rehearsal)


_KEPT: LRUCache[bytes, Rehearsal] = LRUCache(_MOST_KEPT, _size_of)
_KEPT_LOCK = Lock()


class Rehearser:
    def __init__(self, run: PlannedRun, pacer: Pacer) -> None:
        self._run = run
        self._pacer = pacer
        self._by_prompts: dict[object, Rehearsal] = {}
        self._with_skill = {id(run.skill): run}

    async def rehearse(self, trial: PlannedTrial, fingerprint: str) -> Rehearsal:
        """`fingerprint` is that of the trial's case."""
        prompts = self._prompts(trial, self._run.skill_of(trial), fingerprint)
        if prompts not in self._by_prompts:
            self._by_prompts[prompts] = await self._kept_or_new(self._run, trial)
        return self._by_prompts[prompts]

    async def rehearse_earlier(
        self, trial: PlannedTrial, skill: Skill, case: Case, fingerprint: str
    ) -> Rehearsal:
        """Rehearse the trial with another version of the skill, and with another case."""
        if id(skill) not in self._with_skill:
            self._with_skill[id(skill)] = replace(self._run, skill=skill)
        run = self._with_skill[id(skill)]
        if trial.side:
            trial = replace(trial, side=None)
        prompts = self._prompts(trial, run.skill_of(trial), fingerprint)
        if prompts not in self._by_prompts:
            # The key is what gives a case its workspace.
            case = case.model_copy(update={"key": trial.case.key})
            self._by_prompts[prompts] = await self._kept_or_new(run, replace(trial, case=case))
        return self._by_prompts[prompts]

    def _prompts(self, trial: PlannedTrial, skill: Skill, fingerprint: str) -> object:
        """Return what two trials of the run must share to be sent the same prompts."""
        target = trial.target
        return (
            (skill.digest, trial.arm, target.client, target.program_tokens),
            # Only an imitation goes by the model.
            target.model if CLIENTS[target.client].native_for else None,
            (fingerprint, self._run.plan.workspace_for(trial.case.key) is None),
        )

    async def _kept_or_new(self, run: PlannedRun, trial: PlannedTrial) -> Rehearsal:
        key = _digest(
            self._shared_digest,
            [_identity_of(run.skill), _identity_of(run.skill_of(trial))],
            [trial.arm, trial.target.model_dump_json(), catalog_order(run, trial)],
            trial.case.model_dump_json(),
        )
        with _KEPT_LOCK:
            rehearsal = _KEPT.get(key)
        if rehearsal is None:
            rehearsal = await rehearse(run, trial, self._pacer)
            if _size_of(rehearsal) <= _MOST_KEPT:
                with _KEPT_LOCK:
                    _KEPT[key] = rehearsal
        return rehearsal

    @cached_property
    def _shared_digest(self) -> bytes:
        """A digest of what all of the run's trials are given."""
        run = self._run
        return _digest(
            run.plan.model_dump_json(exclude=_NOT_IN_A_CALL),
            [_identity_of(competitor) for competitor in run.competitors],
            _hash_of(run.setup),
        )


def _identity_of(skill: Skill) -> object:
    # Not its digest, which is the same in any encoding, though a client may not read them all.
    return skill.name, skill.given_path, _hash_of(skill.files)


def _hash_of(files: Mapping[str, bytes]) -> int:
    return hash(tuple(files.items()))


def _digest(*parts: object) -> bytes:
    return sha256(repr(parts).encode()).digest()
