"""The tools of one trial. Trials share nothing: each has a Toolbox of its own."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from skillgrid.formats.file_map import readable, to_bytes
from skillgrid.formats.paths import relative_path
from skillgrid.formats.skill import Skill
from skillgrid.llm.messages import JsonSchema, ToolCall, object_schema
from skillgrid.llm.structured import json_objects
from skillgrid.suites.cases import Case

_LONGEST_READ = 100_000


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: JsonSchema
    use: Callable[[ToolCall], str]

    @property
    def definition(self) -> JsonSchema:
        return {"name": self.name, "description": self.description, "parameters": self.parameters}


def text_argument(call: ToolCall, name: str) -> str | None:
    value = next(json_objects(call.arguments), {}).get(name)
    return value if isinstance(value, str) else None


@dataclass
class Toolbox:
    skill: Skill
    case: Case
    skill_loaded: bool
    fired: bool = False
    opened_files: list[str] = field(default_factory=list)

    def activate_skill(self, instructions: str) -> Tool:
        def use(call: ToolCall) -> str:
            name = text_argument(call, "name")
            # Asking is firing, even if the arguments are too garbled to carry the call out.
            if name is None:
                self.fired |= self.skill.name.casefold() in call.arguments.casefold()
                return 'Error: the arguments must be {"name": "..."}.'
            if name.strip().casefold() != self.skill.name.casefold():
                return f"Error: there is no skill named {name!r}."
            if self.fired and self.skill_loaded:
                # Sending the body again would only fill the context.
                return "The skill is already loaded. Follow its instructions, and answer the user."
            self.fired = self.skill_loaded = True
            return instructions

        parameters = object_schema(name={"type": "string", "enum": [self.skill.name]})
        return Tool("activate_skill", "Load a skill's instructions.", parameters, use)

    def read_file(self) -> Tool:
        def use(call: ToolCall) -> str:
            path = text_argument(call, "path") or ""
            with suppress(ValueError):
                if (text := self._read(relative_path(path))) is not None:
                    cut = "\n[The rest is too long to show.]" if len(text) > _LONGEST_READ else ""
                    return text[:_LONGEST_READ] + cut or "[The file is empty.]"
            return f"Error: there is no file {path!r}. Only the files listed above exist."

        return Tool("read_file", "Read a text file.", object_schema(path={"type": "string"}), use)

    def _read(self, path: str) -> str | None:
        if path in self.case.files:
            return readable(to_bytes(self.case.files[path]))
        if not (self.skill_loaded and path in self.skill.files):
            return None
        if path in self.skill.resources and path not in self.opened_files:
            self.opened_files.append(path)
        return readable(self.skill.files[path])
