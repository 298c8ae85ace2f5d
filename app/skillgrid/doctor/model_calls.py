"""Trying one model: a call for its key and its tool calls, then one for structured output.

One reply cannot show both, as it is either a tool call or an answer.
"""

from typing import Any

from skillgrid.attempts.text_calls import refuse_text_call
from skillgrid.attempts.tools import TEXT, text_argument
from skillgrid.doctor.findings import Topic
from skillgrid.doctor.mends import explain_fault
from skillgrid.doctor.schemas import CheckupFinding
from skillgrid.kit.text import clip, one_line
from skillgrid.llm.faults import CallFailed, FaultCause, FaultCode
from skillgrid.llm.messages import Ask, Reply, Request, object_schema, system, user
from skillgrid.llm.structured import read_reply
from skillgrid.prompts import render

# Far more than the replies take, for a model that thinks and is not known to.
MAX_OUTPUT_TOKENS = 1024
_TOOL, _WORD = "note_word", "kettle"
# Only the schema has this, so a reply has it only if the schema was neither refused nor ignored.
_SEAL = "heron"
_TOOLS_MEND = (
    "Turn on tool calling at its endpoint: --jinja for llama.cpp, --enable-auto-tool-choice and"
    " --tool-call-parser for vLLM, or a model with the tools capability for Ollama. For a model"
    " that has no tool calls, use the inline client."
)


def _request(part: str, **fields: Any) -> Request:
    question = render("doctor", part, tool=_TOOL, word=_WORD)
    messages = [system(render("doctor", "system")), user(question)]
    return Request(messages, MAX_OUTPUT_TOKENS, **fields)


_TOOL_CALL = _request(
    "tool_call",
    tools=[{"name": _TOOL, "description": "Note a word.", "parameters": object_schema(word=TEXT)}],
)
_STRUCTURED = _request(
    "structured", reply_schema=object_schema(word=TEXT, seal={"type": "string", "enum": [_SEAL]})
)


REQUESTS = (_TOOL_CALL, _STRUCTURED)


async def try_model(name: str, ask: Ask) -> list[CheckupFinding]:
    call, tools = Topic("call", name), Topic("tool_calls", name)
    structured = Topic("structured_output", name)
    untried = [tools.skipped("Not tried."), structured.skipped("Not tried.")]
    answered = call.ok("It answers.")

    refusal = None
    try:
        tool_finding = _read_tool_call(tools, await ask(_TOOL_CALL))
    except CallFailed as failure:
        if failure.fault.code is not FaultCode.REQUEST_REFUSED:
            return [explain_fault(call, failure.fault), *untried]
        # The second call tells whether it was the tool that was refused, or any request is.
        refusal = failure.fault
        tool_finding = tools.failed(refusal.detail, _TOOLS_MEND)
    try:
        reply = await ask(_STRUCTURED)
    except CallFailed as failure:
        if refusal:
            return [explain_fault(call, refusal), *untried]
        return [answered, tool_finding, explain_fault(structured, failure.fault)]
    return [answered, tool_finding, _read_structured(structured, reply)]


def _read_tool_call(topic: Topic, reply: Reply) -> CheckupFinding:
    try:
        reply.require_complete()
        if not reply.tool_calls:
            refuse_text_call(reply.answer, [_TOOL], [_WORD])
    except CallFailed as failure:
        if failure.fault.cause == FaultCause.TOOL_CALL_AS_TEXT:
            return topic.failed("It wrote the call as text, which was not parsed.", _TOOLS_MEND)
        return explain_fault(topic, failure.fault)
    if not reply.tool_calls:
        found = f"Asked to call a tool, it answered {_excerpt(reply.answer)}."
        return topic.failed(found, _TOOLS_MEND)
    call = reply.tool_calls[0]
    if call.name != _TOOL or text_argument(call, "word") is None:
        found = f"Its call does not fit the tool: {_excerpt(f'{call.name} {call.arguments}')}."
        return topic.failed(found, _TOOLS_MEND)
    return topic.ok("Its tool call came back parsed.")


def _read_structured(topic: Topic, reply: Reply) -> CheckupFinding:
    try:
        heeded_schema = read_reply(reply, _has_seal)
    except CallFailed as failure:
        return explain_fault(topic, failure.fault)
    if heeded_schema:
        return topic.ok("It followed the reply schema.")
    return topic.warning(
        "It does not take a reply schema, or ignores it. Asked in words, it wrote readable JSON.",
        "Turn on structured output at its endpoint, or prefer another model as the judge.",
    )


def _has_seal(fields: dict[str, Any]) -> bool:
    if not isinstance(fields.get("word"), str):
        raise ValueError("it lacks the field that was asked for")
    return fields.get("seal") == _SEAL


def _excerpt(text: str) -> str:
    return repr(clip(one_line(text), 100))
