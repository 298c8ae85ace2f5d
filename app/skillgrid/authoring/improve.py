"""One call that turns a diagnosis into edits. The model writes the words; code places them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from pydantic import BaseModel, ValidationError

from skillgrid.authoring.diagnose import TrialExcerpt
from skillgrid.authoring.schemas import Theme
from skillgrid.authoring.suggestions import Proposal, check_edits, edit_description
from skillgrid.cases.case import unused_key
from skillgrid.formats.edits import Edit, add_passage, move_section, replace_passage
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import ListedAs, SkillType
from skillgrid.kit.text import one_line, slugify
from skillgrid.llm.messages import Ask, Request, list_schema, object_schema
from skillgrid.llm.structured import ask_for, structured_request

_MOST_SUGGESTIONS = 6
_Action = Literal["describe", "replace", "add", "move"]


class _DraftSuggestion(BaseModel):
    theme: int
    reason: str = ""
    action: _Action
    section: str | None = None
    old: str | None = None
    new: str


@dataclass(frozen=True)
class Proposals:
    proposals: list[Proposal]
    rejected: list[str]


@dataclass(frozen=True)
class Improver:
    skill: Skill
    themes: Sequence[Theme]
    excerpts: Mapping[str, TrialExcerpt]

    def request(self, max_output_tokens: int) -> Request:
        text = {"type": "string"}
        suggestion = object_schema(
            theme={"type": "integer"},
            reason=text,
            action={"type": "string", "enum": list(get_args(_Action))},
            section={"type": "string", "enum": self.skill.sections},
            old=text,
            new=text,
        )
        schema = object_schema(suggestions=list_schema(suggestion, 1, _MOST_SUGGESTIONS))
        return structured_request("improve", vars(self), schema, max_output_tokens)

    async def propose(self, ask: Ask, max_output_tokens: int) -> Proposals:
        """Have edits written. Raise CallFailed if none applies after a second try."""
        return await ask_for(ask, self.request(max_output_tokens), self._parse)

    def _parse(self, found: dict[str, Any]) -> Proposals:
        if not isinstance(drafts := found.get("suggestions"), list):
            raise ValueError("it has no list of suggestions")
        proposals: list[Proposal] = []
        rejected = []
        for draft in drafts[: 2 * _MOST_SUGGESTIONS]:
            try:
                proposal = self._proposal(_DraftSuggestion.model_validate(draft))
            except ValidationError:
                rejected.append("it is not in the form that was asked for")
            except ValueError as flaw:
                rejected.append(str(flaw))
            else:
                if all(proposal.edits != each.edits for each in proposals):
                    proposals.append(proposal)
        if not proposals:
            raise ValueError(
                f"no suggestion applies: {'; '.join(dict.fromkeys(rejected)) or 'none'}"
            )
        return Proposals(proposals, [f"A suggestion was dropped, as {why}." for why in rejected])

    def _proposal(self, draft: _DraftSuggestion) -> Proposal:
        if not 1 <= draft.theme <= len(self.themes):
            raise ValueError("it addresses no theme of the diagnosis")
        theme = self.themes[draft.theme - 1]
        edits = self._edits(draft, theme)
        check_edits(self.skill, edits)
        reason = one_line(draft.reason) or theme.edit
        return Proposal("move" if draft.action == "move" else "edit", theme.name, reason, edits)

    def _check_would_be_read(self, description: str, theme: Theme) -> None:
        """Raise ValueError if the models that showed the theme would never see the change."""
        cited = [each for each in self.excerpts.values() if each.trial_id in theme.trial_ids]
        seeing = [each for each in cited if not each.description_hidden]
        if cited and not seeing:
            raise ValueError("it rewords a description that the model was not shown")
        only_adds = one_line(description).startswith(one_line(self.skill.description))
        if only_adds and {each.listed_as for each in seeing} == {ListedAs.CUT}:
            raise ValueError("it adds to the end of a description that is cut before its end")

    def _edits(self, draft: _DraftSuggestion, theme: Theme) -> list[Edit]:
        skill = self.skill
        section = (draft.section or "").strip("# ")
        old = draft.old or ""
        description = None
        if draft.action == "describe":
            description = draft.new
        elif section == "description" and draft.action == "add":
            description = f"{skill.description} {draft.new}"
        elif section == "description" and old.strip() and old.strip() in skill.description:
            description = skill.description.replace(old.strip(), draft.new.strip(), 1)
        if description is not None:
            self._check_would_be_read(description, theme)
            return [
                edit_description(
                    skill, description, [each.prompt for each in self.excerpts.values()]
                )
            ]
        if draft.action == "replace":
            return [replace_passage(skill, old, draft.new)]
        if not draft.new.strip():
            raise ValueError("it has no new text")
        if draft.action == "add":
            return [add_passage(skill, None if section in ("", "body") else section, draft.new)]
        if skill.type is not SkillType.SKILL:
            raise ValueError("only a skill can have reference files")
        taken = {path.casefold().removesuffix(".md") for path in skill.files}
        path = unused_key(f"references/{slugify(section)[:60] or 'notes'}", taken) + ".md"
        return move_section(skill, section, path, f"{one_line(draft.new)} See [{path}]({path}).")
