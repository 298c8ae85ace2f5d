"""Eval files with every kind of grader, beside the small sets that the tests share."""

from benchmarks.fuzz.target import Seed, seeds_of_files
from tests.support.eval_sets import EVAL_SETS

CASES = """{"skill_name": "tea-timer", "packages": ["kettle>=2"], "evals": [
{"id": 1, "prompt": "Sencha?", "expected_output": "80", "files": ["teas.txt"], "tags": ["green"],
 "follow_ups": ["And oolong?"], "user": "Likes it weak", "advisory": true, "must_not": ["Boils"],
 "setup": {"a.txt": "a"}, "timeout_seconds": 30, "must_contain": ["minutes"],
 "expectations": ["Gives the heat", {"text": "Is brief", "weight": 2}, {"contains": "min"},
  {"type": "regex", "pattern": "\\\\d+ min", "negate": false},
  {"type": "json_schema", "schema": {"type": "object", "properties": {"a": {"pattern": "a"}}}},
  {"type": "file_contains", "path": "a.txt", "text": "a"}, {"type": "word_count", "max": 50},
  {"type": "tool_calls", "rules": [{"tools": ["bash"], "min": 1}]},
  {"type": "command", "command": "true", "exit_code": 0}]},
{"query": "Fix my bike", "should_trigger": false, "expected_skill": "bikes", "generated": true},
{"messages": [{"role": "user", "content": "Tea?"}], "rubric": "- Is kind\\n- Is right"}]}"""

_VALLY = """
defaults: {runs: 2, timeout: 2m}
scoring: {threshold: 0.5, weights: {prompt: 2, output-matches: 1}}
environment: {files: [{src: teas.txt, dest: teas.txt}], commands: [ls]}
stimuli:
  - turns: [Sencha?, Oolong?]
    tags: {advisory: false, kind: [green]}
    rubric: [Gives the heat]
    constraints: {expect_skills: [tea-timer], reject_tools: [bash]}
    graders:
      - {type: output-matches, turn: 0, config: {pattern: "(?i)\\\\d+ [a-z]"}}
      - {type: file-not-contains, config: {path: "*.md", value: boil}}
      - {type: wall-time, config: {max: 30s}}
      - {type: tool-call-count, config: {tools: [bash|view], max: 3}}
      - {type: shell-command-invoked, config: {sequence: [{command: ls, min_count: 1}]}}
      - {type: run-command, config: {command: ls, args: [-l], stdout_contains: tea}}
      - {type: prompt, config: {prompt: Is brief, scoring: binary}}
"""
_WAZA = """
id: steep
inputs: {prompt: Sencha?, follow_up_prompts: [Oolong?], files: [{path: a.txt, content: a}]}
graders:
  - {type: text, weight: 2, config: {contains_any: [min], regex_match: [a+]}}
  - {type: file, config: {must_exist: [a], content_patterns: [{path: a, must_match: [b]}]}}
  - {type: diff, config: {expected_files: [{path: a, contains: [+a, -b], snapshot: teas.txt}]}}
  - {type: json_schema, config: {schema: {type: object}}}
  - {type: code, config: {assertions: ["'min' in output"]}}
  - {type: program, config: {command: sh, args: [teas.txt]}}
  - {type: behavior, config: {max_tokens: 9, max_duration_ms: 9, required_tools: [bash]}}
  - {type: tool_constraint, config: {expect_tools: [{tool: bash, command_pattern: ls}]}}
  - {type: action_sequence, config: {matching_mode: any_order_match, expected_actions: [bash]}}
  - {type: skill_invocation, config: {mode: exact_match, required_skills: [tea-timer, pots]}}
"""
_PROMPTFOO = """
prompts: ['[{"role": "user", "content": "{{ tea }}?"}]', {raw: "{{tea}}"}]
defaultTest: {options: {prefix: Say}, assert: [{type: latency, threshold: 900}]}
scenarios: [{config: [{vars: {tea: assam, pot: {size: 1}}}], tests: [{}]}]
tests:
  - description: steep
    threshold: 0.5
    vars: {tea: [sencha, "file://teas.txt"], pot: {size: 2}}
    assert:
      - {type: not-contains-any, value: "boil, burn"}
      - {type: assert-set, assert: [{type: regex, value: "^\\\\w+$", weight: 2}]}
      - {type: equals, value: {minutes: 2}}
      - {type: word-count, value: {min: 1, max: 9}}
      - {type: javascript, value: "output.includes('{{tea}}')"}
      - {type: python, value: "file://teas.txt:check"}
      - {type: "trajectory:tool-used", value: [bash]}
      - {type: llm-rubric, value: Is brief}
"""
_MARKDOWN = """\
## Should trigger

| # | Prompt | Should trigger? | Expectations |
|---|---|---|---|
| 1 | "Sencha?" | ✅ | Gives the heat<br>Is brief |
| 2 | `Fix a\\|b` | **no** | |
"""
_MORE = {
    "cases": [
        {"evals/evals.json": CASES},
        {"evals/triggers.yaml": "should_trigger: [Sencha?]\nshould_not_trigger: [{query: Bike}]"},
        {"evals/cases.jsonl": '// Teas\n{"prompt": "Sencha?", "expected": "yes"}\n"Oolong?"\n'},
    ],
    "table": [
        {"evals/teas.md": _MARKDOWN},
        {"evals/teas.csv": 'sep=;\nTeas\nid;Prompt;Expectations\n1;"A ""b""\nc";["Is brief"]\n'},
    ],
    "vally": [{"evals/eval.yaml": _VALLY}],
    "waza": [{"evals/steep.yaml": _WAZA}],
    "promptfoo": [
        {"evals/promptfooconfig.yaml": _PROMPTFOO},
        {"evals/tests.csv": "question,__expected,__expected2\nTea?,contains: min,grade: Is kind\n"},
    ],
    "harbor": [{"evals/task.toml": 'version = "1.0"\n[verifier]\ntimeout_sec = 9\n'}],
}


def _seeds(name: str) -> list[Seed]:
    sets = [files | {"evals/teas.txt": "sencha"} for files in _MORE.get(name, [])]
    if name in EVAL_SETS:
        sets.append(EVAL_SETS[name])
    return [seed for files in sets for seed in seeds_of_files(files)]


BY_FORMAT = {name: _seeds(name) for name in sorted({*EVAL_SETS, *_MORE})}
