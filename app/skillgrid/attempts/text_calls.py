"""Tool calls that arrive as plain text, as they do from an endpoint that cannot parse them."""

import re
from collections.abc import Collection, Iterable

from skillgrid.llm.faults import CallFailed, FaultCause

_CODE = re.compile(r"(?s)```(?!tool_).*?```|`[^`\n]+`")
# What the families of open models put before a call.
_MARKER = re.compile(
    r"""(?ix)
    (?: <\|?(?:\w+:|start_)?(?:tool|function)[_▁]?(?:calls?|use|code)\w*\|?>
      | <\|(?:python_tag|python_start|action_start)\|>
      | \[TOOL_(?:CALLS|REQUEST)\] | <\uff5ctool▁calls?▁begin\uff5c> | ```tool_\w+ | functools(?=\[)
    ) \s* (?: [{\[<] | [\w.:]+ \s* [{\[(<\n] )
    | <(?:function=|(?:\W\w+\W)?invoke\ name=) | \bto=functions\.
    """
)
# A call that a model means comes at once or at the end, and not in the middle of an explanation.
_LONGEST_LEAD_IN = 200
_SPOKEN_OF = re.compile(r"(?s)(?<=\w )`[^`\n]+`(?= \w)|```\w*\s*(?:def|import|from|const) .*?```")
_FENCE = re.compile(r"```\w*")


def refuse_text_call(text: str, tools: Collection[str], skills: Iterable[str]) -> None:
    """Raise CallFailed if a reply that has no tool call holds one as text."""
    if tools and (_MARKER.search(_CODE.sub("", text)) or _is_bare_call(text, tools, skills)):
        raise CallFailed(
            FaultCause.TOOL_CALL_AS_TEXT,
            "The model wrote a tool call as plain text, which its endpoint did not parse. Turn on"
            " tool calling there: --jinja for llama.cpp, --enable-auto-tool-choice and"
            " --tool-call-parser for vLLM, or a model with the tools capability for Ollama."
            " For a model that has no tool calls, use the inline client.",
        )


def _is_bare_call(text: str, tools: Collection[str], skills: Iterable[str]) -> bool:
    tool = "|".join(map(re.escape, tools))
    # A catalog is shuffled for each trial, and each order would be compiled anew.
    skill = "|".join(map(re.escape, sorted(skills))) or "(?!)"
    forms = rf"""(?mx)
        ["'](?:name|tool|tool_name|function|action)["']\s*:\s*["'](?:{tool}|{skill})["']\s*,\s*
            ["'](?:arguments|parameters|args|action_input|input)["']
        | \{{\s*["'](?:arguments|parameters)["']\s*:[^\n]{{0,500}}
            ["']name["']\s*:\s*["'](?:{tool})["']
        | \A(?:{tool})\W{{1,4}}(?:{skill})\W*\Z
        | ^Action:\s*(?:{tool})\b | <(?:{tool})>\s*<\w+>
        | \b(?:{tool})\W{{1,4}}(?:(?:name|skill)\W{{1,5}})?(?:{skill})(?![\w-])["')}}]
    """
    # Within a sentence or a program, a call is only being spoken of.
    bare = _FENCE.sub("", _SPOKEN_OF.sub("", text)).strip()
    if found := re.search(forms, bare):
        return found.start() <= _LONGEST_LEAD_IN or bare.endswith(("}", "]", ")"))
    # Calls in Python's syntax are also just code, unless they are all that is said.
    calls = rf"""(?s)\[?(?:print\()?(?:{tool})\((?:\w+\s*=\s*)?["'].*\)\]?"""
    return re.fullmatch(calls, bare) is not None
