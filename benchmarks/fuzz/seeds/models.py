"""What models, providers and agent programs send."""

import json

from benchmarks.fuzz.target import Shaped, as_json_lines
from tests.support import bridges

ANSWERS = [
    'I\'ve saved "tea.md". See https://tea.example/a.\n\n> Why?\n\n```sh\nls\n```\n'
    "Before I go on: which `pot` do you use? Please share it, and I'll time it.",
]
TEXT_CALLS = [
    'Use `Skill` here. <tool_call>\n{"name": "Skill", "arguments": {"skill": "tea"}}</tool_call>',
    '```python\ndef steep(): pass\n```\n{"arguments": {}, "name": "bash"}\nAction: bash',
    '[print(Skill(name="tea"))]',
]
COMMANDS = [
    "cd ~/tea && bash -lc 'cat \"SKILL.md\" | head -n 20' 2>/dev/null; ls -R . # all",
    'for f in $(find . -name "*.md"); do A=`pwd` sed -n 1,5p "$f" tea/*/[a-z]?.md; done |xargs cat',
]
OUTPUTS = [
    "ModuleNotFoundError: No module named 'pot'\nsh: 1: brew: not found\n"
    "Error [ERR]: Cannot find package '@tea/pot'\nenv: 'node': No such file",
]
PATCH = """\
*** Begin Patch
*** Add File: new/a.txt
+Boil.
*** Update File: tea/SKILL.md
*** Move to: tea/MOVED.md
@@ -1,2 +1,2 @@ Boil.
 Steep.
-Pour.
+Sip.
@@
+Rest.
*** Delete File: notes.md
*** End Patch
"""
SCRIPTS = [
    "text(await tools.exec_command({cmd: 'cat \\'a\\u00e9\\'', \"path\": `${a}`}))",
    f"await tools.apply_patch({json.dumps(PATCH)})",
]
CATALOGS = [
    "Skill tool:\n\n- tea (kit:tea): Steeps.\n- pots\n</system-reminder>",
    "<skills_instructions>\n- `r0` = `/a`\n"
    "- tea: Steeps. (file: r0/SKILL.md)\n</skills_instructions>",
    "<skill>\n    <name>tea</name>\n    <description>Steeps.</description>\n"
    "    <location>/a/SKILL.md</location>\n  </skill>",
]

_VERDICT = {
    "reasoning": "It does.",
    "activated": True,
    "adherence": 8,
    "waits": False,
    "checks": [
        {"index": 0, "quote": "80", "evidence": "It says so.", "passed": True, "weak": None}
    ],
}
VERDICTS = [
    Shaped(_VERDICT),
    Shaped(_VERDICT, lambda found: f"<think>{{a}}</think>\n```json\n{json.dumps(found)}\n```"),
]

_TEA = {"tea": "sencha"}
_FUNCTION = {"name": "steep", "arguments": json.dumps(_TEA)}
_BLOCKS = [
    {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"},
    {"type": "text", "text": "Two."},
    {"type": "tool_use", "id": "a", "name": "steep", "input": _TEA},
]
_ITEMS = [
    {"type": "reasoning", "id": "r", "summary": [{"text": "Hm."}], "encrypted_content": "c2ln"},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Two."}]},
    {"type": "function_call", "call_id": "a", **_FUNCTION},
]
_PARTS = [
    {"text": "Hm.", "thought": True},
    {"functionCall": {"id": "a", "name": "steep", "args": _TEA}, "thoughtSignature": "c2ln"},
]
_USAGE = {"input_tokens": 9, "output_tokens": 5, "cache_read_input_tokens": 2}
_MESSAGE = {"content": "Two.", "refusal": None, "tool_calls": [{"id": "a", "function": _FUNCTION}]}
_CONVERSE = [
    {"reasoningContent": {"reasoningText": {"text": "Hm.", "signature": "c2ln"}}},
    {"toolUse": {"toolUseId": "a", "name": "steep", "input": _TEA}},
]
_ANTHROPIC = {"content": _BLOCKS, "stop_reason": "tool_use", "usage": _USAGE}
_RESPONSES = {"output": _ITEMS, "status": "completed", "incomplete_details": {}, "usage": _USAGE}
_GEMINI = {
    "candidates": [{"content": {"role": "model", "parts": _PARTS}, "finishReason": "STOP"}],
    "usageMetadata": {"promptTokenCount": 9, "candidatesTokenCount": 5, "thoughtsTokenCount": 1},
}
REPLIES = [
    Shaped(body)
    for body in (
        _ANTHROPIC,
        _RESPONSES,
        _GEMINI,
        {
            "choices": [{"message": _MESSAGE, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 9, "completion_tokens": 5},
        },
        {
            "output": {"message": {"content": _CONVERSE}},
            "stopReason": "tool_use",
            "usage": {"inputTokens": 9, "outputTokens": 5},
        },
        {"done": True, "done_reason": "stop", "message": _MESSAGE, "eval_count": 5},
    )
]
_ERROR = {
    "type": "rate_limit_error",
    "code": 429,
    "message": "litellm.RateLimitError: Limit 9, Requested 12 tokens. Try again in 1m2.5s.",
    "details": [{"retryDelay": "3s", "violations": [{"quotaId": "PerDay", "quotaValue": "0"}]}],
}
ERRORS = [Shaped({"error": _ERROR})]

_SEARCH = {"type": "tool_search_output", "call_id": "b", "tools": [{"type": "custom", "name": "c"}]}
_MORE_INPUT = [_SEARCH, {"type": "agent_message", "author": "a", "content": "Tea?"}]
_ASKS = {
    "messages": bridges.with_results(
        bridges.with_file(
            bridges.messages,
            "image/png",
            thinking={"type": "adaptive"},
            output_config={"format": {"schema": bridges.SCHEMA}},
        ),
        _ANTHROPIC,
    ),
    "responses": bridges.with_results(
        bridges.with_file(bridges.responses, "image/png", tool_choice={"type": "function"}),
        {"output": _ITEMS + _MORE_INPUT},
    ),
    "gemini": bridges.with_results(
        bridges.with_file(
            bridges.gemini,
            "image/png",
            generationConfig={"maxOutputTokens": 9, "thinkingConfig": {"thinkingBudget": 1}},
            toolConfig={"functionCallingConfig": {"mode": "AUTO"}},
        ),
        _GEMINI,
    ),
}
BRIDGE_REQUESTS = {
    name: (ask.path.partition("?")[0], [Shaped(ask.body)]) for name, ask in _ASKS.items()
}

_SESSION = "0123abcd-0123"
_RESULT = {"type": "tool_result", "tool_use_id": "a", "content": [{"text": "Two."}]}
_COMMAND = {"id": "a", "type": "command_execution", "command": "bash -lc 'ls'", "exit_code": 1}
_CHANGE = {"id": "b", "type": "file_change", "changes": [{"kind": "add", "path": "a"}]}
_STREAMS = {
    "claude-code": [
        {"type": "system", "subtype": "init", "session_id": _SESSION, "skills": ["tea"]},
        {"type": "assistant", "message": {"id": "m", "content": _BLOCKS}},
        {"type": "system", "subtype": "permission_denied", "tool_use_id": "a"},
        {"type": "user", "parent_tool_use_id": "a", "message": {"content": [_RESULT, _BLOCKS[1]]}},
        {"type": "result", "is_error": False, "result": "Two.", "usage": _USAGE},
    ],
    "codex": [
        {"type": "thread.started", "thread_id": _SESSION},
        {"type": "item.started", "item": _COMMAND},
        {"type": "item.completed", "item": _COMMAND | {"aggregated_output": "Permission denied"}},
        {"type": "item.completed", "item": _CHANGE},
        {"type": "item.completed", "item": {"type": "agent_message", "text": "Two."}},
        {"type": "turn.failed", "error": {"message": "status 429: Try again in 2s"}},
        {"type": "turn.completed", "usage": _USAGE},
    ],
    "gemini-cli": [
        {"type": "init", "session_id": _SESSION},
        {"type": "tool_use", "tool_id": "a", "tool_name": "steep", "parameters": _TEA},
        {"type": "tool_result", "tool_id": "a", "output": "Two.", "error": {"message": "denied"}},
        {"type": "message", "role": "assistant", "content": "Two."},
        {"type": "result", "status": "success", "stats": _USAGE},
    ],
}
STREAMS = {name: [Shaped(lines, as_json_lines)] for name, lines in _STREAMS.items()}

_RATES = {"input_cost_per_token": 1e-6, "output_cost_per_token": 2e-6}
_ROW = {
    "litellm_provider": "openai",
    "mode": "chat",
    "price_date": "2027-01-01",
    **_RATES,
    "max_input_tokens": 9000,
    "input_cost_per_token_above_200k_tokens": 3e-6,
    "tiered_pricing": [{"range": [0, 100], **_RATES}],
}
PRICES = [Shaped({"kettle": _ROW, "pot": {"alias_of": "kettle"}})]
