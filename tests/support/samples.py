"""The skill, probes and models that most tests use."""

import io
import json
from base64 import b64encode
from zipfile import ZIP_DEFLATED, ZipFile

CLAUDE = "anthropic/claude-opus-4-7"
GPT = "openai/gpt-5.5"
GEMINI = "gemini/gemini-3.1-pro-preview"
JUDGE = "anthropic/claude-haiku-4-5"
# Cheaper than JUDGE on any day: no change of its rate, and no retirement, is announced.
CHEAPEST = "gemini/gemini-3.5-flash-lite"
MODELS = [CLAUDE, GPT, GEMINI]
KEYS = {"anthropic": "sk-ant-canary-1", "openai": "sk-canary-2", "gemini": "AIza-canary-3"}
# It seals the secrets in tests/stored, none of which is real.
SECRET_KEY = "A" * 43 + "="

DESCRIPTION = "Gives steeping times. Use for questions about brewing tea."
BODY = "State the temperature, then the minutes."


def skill_md(name="tea-timer", description=DESCRIPTION, body=BODY):
    return f"---\nname: {name}\ndescription: {description}\n---\n{body}\n"


def probes(triggers, non_triggers=0):
    return [
        *(
            {"prompt": f"Brewing tea, question {n}", "should_trigger": True}
            for n in range(triggers)
        ),
        *(
            {"prompt": f"Fixing bikes, question {n}", "should_trigger": False}
            for n in range(non_triggers)
        ),
    ]


def write_skill(parent, cases):
    """Write the skill's folder, with these probes, and return its path."""
    folder = parent / "tea-timer"
    (folder / "evals").mkdir(parents=True)
    (folder / "SKILL.md").write_text(skill_md())
    (folder / "evals/triggers.json").write_text(json.dumps(cases))
    return folder


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return folder


def zipped(files, method=ZIP_DEFLATED):
    with ZipFile(packed := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def run_request(**fields):
    defaults = {
        "skill": {"content": skill_md()},
        "cases": probes(1),
        "models": [GPT],
        "judge": JUDGE,
    }
    return {name: value for name, value in (defaults | fields).items() if value is not None}


def price(input_usd, output_usd):
    return {"input_usd_per_million_tokens": input_usd, "output_usd_per_million_tokens": output_usd}


def varied_probes(each=10):
    """No two alike, as an optimisation needs."""
    teas = "sencha oolong assam matcha darjeeling rooibos puerh ceylon jasmine chai keemun gyokuro"
    jobs = "chain brake saddle spoke tyre pedal fork gear bell lamp rack pump"
    return [
        *(
            {"prompt": f"Steeping minutes for {t}?", "should_trigger": True}
            for t in teas.split()[:each]
        ),
        *(
            {"prompt": f"Repair a bicycle {j}", "should_trigger": False}
            for j in jobs.split()[:each]
        ),
    ]


def task(*checks, prompt="How long for sencha?", **fields):
    return {"prompt": prompt, "checks": list(checks), **fields}


def binary(data):
    return {"base64": b64encode(data).decode()}


def check(kind, path=None, **fields):
    return {"type": kind, **({"path": path} if path else {}), **fields}
