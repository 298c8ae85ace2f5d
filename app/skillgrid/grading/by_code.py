"""A finished attempt, in the form in which checks look at it."""

import asyncio
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from skillgrid.attempts.attempt import Attempt
from skillgrid.attempts.commands import commands_in
from skillgrid.attempts.tools import arguments_of
from skillgrid.attempts.workspace.missing import is_named, missing_in
from skillgrid.attempts.workspace.schemas import Node, Shell
from skillgrid.attempts.workspace.tree import Tree
from skillgrid.attempts.workspace.workspace import Workspace
from skillgrid.cases.case import Case
from skillgrid.cases.checks.base import BaseCheck, CommandOutput, Evaluation, FileText, WrongFormat
from skillgrid.cases.needs import Need, need_of_tools
from skillgrid.cases.tool_names import usual_name
from skillgrid.documents.document import Unreadable, kind_of
from skillgrid.formats.skill import Skill
from skillgrid.grading.contents import TrialDocuments, only_text_remark, plain_text
from skillgrid.grading.lacks import lack_of
from skillgrid.kit.terms import Outcome
from skillgrid.llm.faults import CallFailed, FaultCode
from skillgrid.llm.messages import ToolCall

UNGRADED = Evaluation(Outcome.UNGRADED)
_NOT_FOUND = 127
# Codex's tools that do the work of others.
_STANDS_FOR = {"exec": ("shell", "write_file", "edit_file"), "apply_patch": ("write_file",)}


@dataclass(frozen=True)
class CheckContext:
    """What an attempt left behind. It implements `AttemptView`, which describes each member."""

    skill: Skill
    case: Case
    attempt: Attempt
    documents: TrialDocuments
    workspace: Workspace | None = None
    shell: Shell | None = None
    tokens: int | None = None
    judged: Evaluation = UNGRADED

    @property
    def turn_seconds(self) -> Sequence[float]:
        return self.attempt.turn_seconds

    def answer(self, turn: int | None = None) -> str:
        return self.attempt.answer_to(turn)

    @property
    def tool_calls(self) -> Sequence[ToolCall]:
        return self.attempt.tool_calls

    @property
    def replies(self) -> Sequence[str]:
        turns = (turn for turn in self.attempt.transcript if turn.subtask is None)
        return [turn.content for turn in turns if turn.role == "assistant"]

    @property
    def tool_results(self) -> Sequence[str]:
        return [turn.content for turn in self.attempt.transcript if turn.role == "tool"]

    def named_arguments(self, call: ToolCall) -> Mapping[str, object]:
        return arguments_of(call)

    def arguments_of(self, call: ToolCall) -> list[str]:
        return [str(value) for value in arguments_of(call).values()]

    def require_tool(self, tool: str) -> None:
        # With no workspace, some clients still offer a shell that only reads.
        if self.workspace or usual_name(tool) not in map(usual_name, self.attempt.tools):
            self._require(need_of_tools([tool]))

    def require_offered(self, *tools: str) -> None:
        # Some programs offer a tool only once the model has searched for it.
        names = {*self.attempt.tools, *(call.name for call in self.tool_calls)}
        names.update(inner for name in list(names) for inner in _STANDS_FOR.get(name, ()))
        wanted = set(map(usual_name, tools))
        # Older attempts have no record of tools.
        if not wanted.isdisjoint(map(usual_name, names)) or not self.attempt.tools:
            return
        if wanted != {"activate_skill"}:
            advice = "Check what it made, or the commands that it ran."
        elif self.attempt.taken_by:
            advice = "It loaded a skill without one, which `should_trigger` checks."
        else:
            return  # That no skill was loaded is a result.
        detail = f"The model had no {' or '.join(tools)} tool. {advice}"
        raise CallFailed(FaultCode.CHECK_UNRUNNABLE, detail)

    def _require(self, need: Need | None) -> None:
        if fault := lack_of(need, self.attempt, in_workspace=self.workspace is not None):
            raise CallFailed(fault.name, fault.detail)

    @property
    def _tree(self) -> Tree:
        return self.workspace.tree if self.workspace else Tree([])

    @cached_property
    def _reachable(self) -> dict[str, Node]:
        return self._tree.reachable()

    @property
    def paths(self) -> Collection[str]:
        return self._tree.nodes.keys()

    @property
    def reachable_paths(self) -> Collection[str]:
        return self._reachable.keys()

    @property
    def file_paths(self) -> Collection[str]:
        return [path for path, node in self._reachable.items() if node.kind == "file"]

    @property
    def fixture_paths(self) -> Collection[str]:
        return [path for path, node in self._tree.initial.items() if node.kind == "file"]

    @property
    def changes(self) -> Mapping[str, str]:
        return {file.path: file.change for file in self.attempt.files}

    async def read_text(self, path: str) -> FileText:
        data = self._reachable[path].data
        text = await asyncio.to_thread(plain_text, path, data)
        if text is None:
            return await self._read_document(path, data)
        if kind := kind_of(path):
            raise WrongFormat(only_text_remark(kind))
        return FileText(text)

    async def _read_document(self, path: str, data: bytes) -> FileText:
        try:
            document = await self.documents.read(path, data)
        except Unreadable as cause:
            raise _unchecked(path, str(cause)) from None
        if document.text is None:
            raise _unchecked(path, "is a picture")
        return FileText(
            document.text, _unchecked(path, document.gap).fault if document.gap else None
        )

    async def run(self, command: str, files: Mapping[str, bytes] | None = None) -> CommandOutput:
        self._require(Need.SHELL)
        assert self.workspace is not None
        assert self.shell is not None
        nodes = self._tree.with_files(files or {})
        result = await self.shell(command, nodes, self.workspace.plan.command_seconds)
        return CommandOutput(result.exit_code, result.output, result.limits_hit)

    async def not_installed(self, command: str, output: CommandOutput) -> list[str]:
        if output.exit_code == _NOT_FOUND:
            return await self._missing_programs(command)
        return self.wanted_by(command, output)

    def wanted_by(self, sources: str, output: CommandOutput) -> list[str]:
        # A module that the request names may be what the attempt was to write.
        return [
            name
            for name in missing_in(output.text, self.paths)
            if is_named(name, sources) and not is_named(name, self.case.prompt)
        ]

    async def _missing_programs(self, command: str) -> list[str]:
        programs = [each.program for each in commands_in(command)]
        # A sourced function, or a path such as ./build, may be what the attempt was to write.
        expected = [name for name in programs if f"/{name}" not in command]
        if not expected or "source" in programs or "." in programs:
            return []
        probe = f'for p in {shlex.join(expected)}; do hash -- "$p" 2>&- || echo "$p"; done'
        output = await self.run(probe)
        return output.text.split()


def _unchecked(path: str, cause: str) -> CallFailed:
    return CallFailed(
        FaultCode.CHECK_UNRUNNABLE, f"{path} {cause}, so its words cannot be checked."
    )


async def evaluate_check(check: BaseCheck, context: CheckContext) -> Evaluation:
    """Evaluate a check. A fault on the way leaves it ungraded, with the cause."""
    try:
        return await check.evaluate(context)
    except CallFailed as failure:
        return Evaluation.ungraded(failure.fault)
