"""The same small suite in each tool's format and layout, around `skills/tea-timer`.

The skill should fire on a question about tea, and answer with the minutes.
"""

ASK = "How long for green tea?"
OTHER = "Fix my bike"
SKILL = "skills/tea-timer"

EVAL_SETS = {
    "plugin-eval": {
        "evals/steep/case.yaml": f"""
schema_version: "1.1"
name: steep
runs: 2
execution: {{prompt: "{ASK}", max_turns: 4}}
graders:
  - {{type: tool_used, tool: Skill, input_match: '"skill":"(?:kit:)?tea-timer"'}}
  - {{type: regex, pattern: MINUTES, flags: i, weight: 2}}
""",
        "evals/off/bike/prompt.md": f"---\nruns: 1\n---\n{OTHER}\n",
        "evals/off/bike/graders/off.md": "---\ntype: tool_used\ntool: Skill\nmin: 0\nmax: 0\n---\n",
        "evals/off/bike/graders/helps.md": "---\ntype: llm\n---\nHelps with\nthe bike.\n",
    },
    "promptfoo": {
        "evals/promptfooconfig.yaml": """
prompts: [file://ask.txt]
providers: [anthropic:claude-agent-sdk]
evaluateOptions: {repeat: 2}
defaultTest: {vars: {unit: minutes}}
tests: file://tests/*.yaml
""",
        "evals/ask.txt": "{{ request }}\n",
        "evals/tests/tea.yaml": f"""
- vars: {{request: "{ASK}"}}
  assert:
    - {{type: skill-used, value: "kit:tea-timer", weight: 3}}
    - {{type: icontains, value: "{{{{unit}}}}"}}
- vars: {{request: {OTHER}}}
  assert: [{{type: not-skill-used, value: tea-timer}}]
""",
    },
    "waza": {
        "evals/tea-timer/eval.yaml": """
skill: tea-timer
config: {trials_per_task: 2, executor: mock}
graders: [{type: text, config: {regex_not_match: ["(?i)crashed"]}}]
tasks: ["tasks/*.yaml"]
""",
        "evals/tea-timer/tasks/steep.yaml": f"""
id: steep
inputs: {{prompt: "{ASK}", files: [{{path: teas.txt}}]}}
expected: {{should_trigger: true, output_contains: [Minutes], behavior: {{max_tool_calls: 3}}}}
""",
        "evals/tea-timer/tasks/later.yaml": "id: later\nenabled: false\ninputs: {prompt: Later}",
        "evals/tea-timer/fixtures/teas.txt": "sencha",
    },
    "skill-up": {
        f"{SKILL}/evals/eval.yaml": "cases: {files: [evals/cases/steep.yaml]}",
        f"{SKILL}/evals/cases/steep.yaml": f"""
id: steep
input: {{prompt: "{ASK}"}}
expect: {{must_contain: [minutes]}}
judge: {{type: agent_judge, criteria: [Gives a temperature, Is brief], pass_threshold: 0.5}}
""",
    },
    "tessl": {
        "evals/scenario-0/task.md": f"{ASK}\n",
        "evals/scenario-0/criteria.json": """{"type": "weighted_checklist", "checklist": [
{"name": "time", "description": "Gives the minutes", "max_score": 7},
{"name": "heat", "description": "Gives the heat", "max_score": 3}]}""",
    },
    "skillgrade": {
        f"{SKILL}/eval.yaml": """
defaults: {trials: 2, threshold: 0.7}
tasks:
  - name: steep
    instruction: prompts/steep.md
    graders: [{type: llm_rubric, rubric: rubrics/steep.md, weight: 0.3}]
""",
        f"{SKILL}/prompts/steep.md": ASK,
        f"{SKILL}/rubrics/steep.md": "Gives the minutes",
    },
    "dotnet-skills": {
        "tests/drinks/tea-timer/eval.yaml": f"""
scenarios:
  - name: steep
    prompt: "{ASK}"
    expect_activation: true
    assertions: [{{type: output_matches, pattern: MINUTES}}, {{type: exit_success}}]
    max_turns: 5
""",
    },
    "vally": {
        "evals/tea-timer/eval.yaml": f"""
stimuli:
  - name: steep
    prompt: "{ASK}"
    graders:
      - {{type: completed}}
      - {{type: tool-calls, config: {{required: [{{name: ^skill$, args: {{skill: tea}}}}]}}}}
      - {{type: transcript-contains, config: {{substring: minutes}}}}
""",
    },
    "table": {
        "evals/tea-timer.prompts.csv": "id,should_trigger,prompt,must_contain\n"
        f"steep,true,{ASK},minutes\nbike,false,{OTHER},\n",
    },
}
