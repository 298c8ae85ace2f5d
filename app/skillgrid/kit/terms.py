"""The closed vocabularies that tables, code and JSON share."""

from enum import StrEnum


class KindName(StrEnum):
    """The question that a run answers."""

    BEHAVIORAL = "behavioral"
    TRIGGER = "trigger"
    REGRESSION = "regression"
    LIFT = "lift"
    ARTIFACT = "artifact"
    CONFORMANCE = "conformance"


class SkillType(StrEnum):
    """From its main file: SKILL.md, *.prompt.md or *.instructions.md."""

    SKILL = "skill"
    PROMPT = "prompt"
    INSTRUCTION = "instruction"


class Arm(StrEnum):
    """How the skill is offered: listed for the model to load, already loaded, or absent."""

    DISCOVER = "discover"
    FORCED = "forced"
    BASELINE = "baseline"

    @property
    def in_prose(self) -> str:
        return {
            "discover": "with the skill listed",
            "forced": "with the skill loaded",
            "baseline": "without the skill",
        }.get(self, f"in the {self} arm")


class ClientName(StrEnum):
    """How skills are presented to the model. `inline` is for models without tool calls."""

    GENERIC = "generic"
    INLINE = "inline"
    CLAUDE_CODE = "claude-code"
    CODEX = "codex"
    GEMINI_CLI = "gemini-cli"


class ProgramName(StrEnum):
    """A real agent program. The client of the same name is our imitation of it."""

    CLAUDE_CODE = "claude-code"
    CODEX = "codex"
    GEMINI_CLI = "gemini-cli"

    @property
    def in_prose(self) -> str:
        names = {"claude-code": "Claude Code", "codex": "Codex", "gemini-cli": "Gemini CLI"}
        return names.get(self, self.value)


class ListedAs(StrEnum):
    """What the model was shown of a skill's description."""

    WHOLE = "whole"
    CUT = "cut"
    NAME_ONLY = "name_only"
    ABSENT = "absent"

    @property
    def hides_description(self) -> bool:
        return self in (ListedAs.NAME_ONLY, ListedAs.ABSENT)


class ActivationSource(StrEnum):
    """Whether activation was seen in the model's tool calls or decided by the judge."""

    OBSERVED = "observed"
    JUDGE = "judge"


class Ending(StrEnum):
    """How an attempt ended."""

    ANSWERED = "answered"
    EMPTY = "empty"
    OUT_OF_TURNS = "out_of_turns"
    ACTIVATED = "activated"
    INTERRUPTED = "interrupted"

    @property
    def lacks_answer(self) -> bool:
        """Whether the model had every chance to answer and did not."""
        return self in (Ending.EMPTY, Ending.OUT_OF_TURNS)


class Limit(StrEnum):
    """What a trial can run into. `time` is the trial's, and `command_time` one command's."""

    TURNS = "turns"
    USER_TURNS = "user_turns"
    TIME = "time"
    COMMAND_TIME = "command_time"
    OUTPUT = "output"
    FILES = "files"
    BYTES = "bytes"
    MEMORY = "memory"
    PROCESSES = "processes"

    @property
    def in_prose(self) -> str:
        """What follows "the limit on"."""
        return {
            "user_turns": "the user's turns",
            "command_time": "a command's time",
            "bytes": "the size of files",
        }.get(self, self.value)


class Outcome(StrEnum):
    """An `ungraded` outcome comes from a fault, and says nothing about the skill."""

    PASSED = "passed"
    FAILED = "failed"
    UNGRADED = "ungraded"


class CellState(StrEnum):
    """A cell's outcome, told apart as a grid shows it."""

    WAITING = "waiting"
    UNGRADED = "ungraded"
    FIRED = "fired"
    DORMANT = "dormant"
    MISSED = "missed"
    FALSE_FIRE = "false_fire"
    PASSED = "passed"
    FAILED = "failed"


class Role(StrEnum):
    """What a model is called for."""

    TARGET = "target"
    JUDGE = "judge"
    ASSISTANT = "assistant"
    USER = "user"


class TrialStatus(StrEnum):
    """Only a trial that was copied from an earlier run is ever `queued`."""

    QUEUED = "queued"
    RUNNING = "running"
    ANSWERED = "answered"
    FINISHED = "finished"


class RunStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"
    BUDGET_EXHAUSTED = "budget_exhausted"

    @property
    def ended(self) -> bool:
        return self not in ACTIVE_STATUSES


ACTIVE_STATUSES = (RunStatus.QUEUED, RunStatus.RUNNING)


class RunOutcome(StrEnum):
    """How a run came out: its result if it ran to its end, and else why it did not."""

    QUEUED = "queued"
    RUNNING = "running"
    PASSED = "passed"
    FAILED = "failed"
    INCONCLUSIVE = "inconclusive"
    CANCELLED = "cancelled"
    BUDGET_EXHAUSTED = "budget_exhausted"
    CRASHED = "crashed"

    @classmethod
    def of(cls, status: RunStatus, result: str | None) -> "RunOutcome":
        if status is RunStatus.COMPLETED:
            return cls(result or cls.INCONCLUSIVE)
        return cls.CRASHED if status is RunStatus.FAILED else cls(status)

    @property
    def in_prose(self) -> str:
        return self.replace("_", " ")


class Origin(StrEnum):
    """How a child run came from its parent."""

    RETRY = "retry"
    REGRADE = "regrade"
    VERIFY = "verify"


class FailOn(StrEnum):
    """What fails a run: whatever its kind says, or only new failures and confirmed regressions."""

    FAILURE = "failure"
    REGRESSION = "regression"


class Side(StrEnum):
    """Which version a trial re-samples."""

    BASE = "base"
    HEAD = "head"


class JobType(StrEnum):
    CONFIRM = "confirm"
    JUDGE_CHECK = "judge_check"
    GENERATE = "generate"
    IMPROVE = "improve"
    OPTIMIZE = "optimize"
    DOCTOR = "doctor"
    COLLISIONS = "collisions"
    ASSESS = "assess"
    TRIM = "trim"


class Decision(StrEnum):
    GRADUATE = "graduate"
    ROLLBACK = "rollback"


class ExportFormat(StrEnum):
    MARKDOWN = "markdown"
    TABLE = "table"
    BENCHMARK = "benchmark"
    BUNDLE = "bundle"
    JUNIT = "junit"
    CSV = "csv"
    JSONL = "jsonl"
    HTML = "html"


class Scope(StrEnum):
    """What a token may do. Each scope includes those before it."""

    READ = "read"
    RUN = "run"
    ADMIN = "admin"

    def includes(self, other: "Scope") -> bool:
        return list(Scope).index(self) >= list(Scope).index(other)


DEFAULT_PROJECT = "default"
"""The project of local mode. The first migration creates it."""
