"""The default script's assistant model. It rearranges the words that it is sent."""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import count, cycle, islice, product

from skillgrid.simulator.exchange import Call, JsonObject
from skillgrid.simulator.reading import LABEL, fenced, keywords, rules_in

_OPENINGS = ("Sort out", "Need", "Anyone know about", "Explain", "Got trouble with", "Handle")
_OCCASIONS = ("today", "before Monday", "at work", "back home", "right now", "again", "in Oslo")
_OTHER_TOPICS = ("bicycle chains", "Roman history", "house plants", "jazz chords", "knitting")
_NEAR_MISS = "the origin of the word"
# The default script's most careless model heeds this many.
_RULES_ALWAYS_HEEDED = 5
# The words of an answer with no skill, and those that get an expectation dropped.
_NOT_TO_EXPECT = keywords(f"{LABEL} answer skill instructions")


def assistant_reply(call: Call) -> JsonObject:
    if '"for_skill"' in call.system:
        return _second_look(call)
    if '"descriptions"' in call.system:
        return _descriptions(call)
    if '"suggestions"' in call.system:
        return _suggestions(call)
    return _diagnosis(call) if '"themes"' in call.system else _cases(call)


def _trials_showing(call: Call, sign: str) -> dict[str, str]:
    """Return the request of each trial whose text has `sign`, by the trial's label."""
    trials = re.findall(r"(?ms)^Trial (T\d+), (.*?)(?=^Trial T|^Theme \d|\Z)", call.prompt)
    return {label: "".join(fenced("request", text)) for label, text in trials if sign in text}


def _wider_description(call: Call, requests: list[str], more_words: int) -> str:
    """Return the description, with the requests' commonest words that it lacks."""
    description = fenced("description", call.prompt)[0]
    known = keywords(description)
    words = Counter(w for r in requests for stem, w in keywords(r).items() if stem not in known)
    return f"{description} Use for: {', '.join(word for word, _ in words.most_common(more_words))}."


def _descriptions(call: Call) -> JsonObject:
    wanted = re.findall(r"(?ms)^Models should load.*?</request-\w+>", call.prompt)
    requests = fenced("request", "\n".join(wanted))
    return {"descriptions": [_wider_description(call, requests, more) for more in (2, 4, 8)]}


def _suggestions(call: Call) -> JsonObject:
    missed = list(_trials_showing(call, "did not fire").values())
    rule = rules_in("".join(fenced("instructions", call.prompt)))[-1]
    edits = {
        "discovery_fidelity": {"action": "describe", "new": _wider_description(call, missed, 12)},
        "instruction_adherence": {"action": "add", "new": f"Above all: {rule}"},
    }
    themes = re.findall(r"(?m)^Theme (\d+), which bears on (\w+)", call.prompt)
    return {
        "suggestions": [
            {"theme": int(number), "reason": f"{LABEL} It repeats what was missed.", **edits[score]}
            for number, score in themes
            if score in edits
        ]
    }


def _cases(call: Call) -> JsonObject:
    words = list(keywords(fenced("description", call.prompt)[0]).values()) or ["this"]
    other_topic = cycle(_OTHER_TOPICS)
    # It goes on from the cases that there are, or it would write them again.
    existing = "".join(fenced("existing", call.prompt)).count(", ticket ")
    topic = islice(cycle(words), existing, None)
    all_frames = cycle((o, when) for when, o in product(_OCCASIONS, _OPENINGS))
    frames = islice(all_frames, 2 * existing, None)
    numbers = count(len(call.prompt))

    def request(*subjects: str) -> str:
        opening, occasion = next(frames)
        return f"{opening} {' '.join(subjects)} {occasion}, ticket {next(numbers)}"

    rules = rules_in("".join(fenced("instructions", call.prompt))) or ["Answers"]
    rule = cycle(rules[:_RULES_ALWAYS_HEEDED])
    writers: dict[str, Callable[[], object]] = {
        "short_requests": lambda: request(next(topic), next(topic), next(topic)),
        "long_requests": lambda: (
            "My manager keeps asking. " + request(*(next(topic) for _ in range(4)))
        ),
        "near_misses": lambda: request(_NEAR_MISS, next(topic)),
        "off_topic": lambda: request(next(other_topic)),
        "tasks": lambda: {
            "prompt": request(next(topic), next(topic), next(topic)),
            "expectations": [_expectation(next(rule))],
        },
    }
    asked = re.findall(r'(?m)^- "(\w+)": (\d+) ', call.system)
    return {sort: [writers[sort]() for _ in range(int(number))] for sort, number in asked}


def _expectation(rule: str) -> str:
    """Return a few of the rule's words: enough for the judge, and too few to be a copy."""
    words = [word for stem, word in keywords(rule).items() if stem not in _NOT_TO_EXPECT]
    # In a script without spaces, one such word may be the whole rule.
    short = [word if word.isascii() else word[:8] for word in words[:4]]
    return f"It has these: {', '.join(reversed(short)) or 'rules'}."


def _second_look(call: Call) -> JsonObject:
    described = keywords(fenced("description", call.prompt)[0]).keys()
    known = described | keywords("".join(fenced("instructions", call.prompt))).keys()

    def is_for_skill(request: str) -> bool:
        asked = keywords(request).keys()
        if _NEAR_MISS in request:
            return False
        if any(topic in request for topic in _OTHER_TOPICS):
            return len(asked & described) >= 3
        return bool(asked & known) or not described

    requests = enumerate(fenced("request", call.prompt), 1)
    expectations = enumerate(fenced("expectation", call.prompt), 1)
    return {
        "requests": [{"number": n, "for_skill": is_for_skill(text)} for n, text in requests],
        "expectations": [{"number": n, "kind": "outcome"} for n, _ in expectations],
    }


def _diagnosis(call: Call) -> JsonObject:
    described = keywords("".join(fenced("description", call.prompt)))
    showing = partial(_trials_showing, call)

    def quoted(requests: dict[str, str], *, in_description: bool) -> str:
        words = keywords(" ".join(requests.values()))
        chosen = [word for stem, word in words.items() if (stem in described) == in_description]
        return ", ".join(f'"{word}"' for word in chosen[:3])

    missed = showing("did not fire")
    wrong = showing("should not have")
    add = f"Add the users' own words to the description: {quoted(missed, in_description=False)}."
    narrow = f"Say in the description when {quoted(wrong, in_description=True)} is not enough."
    shorten = "Shorten the list of rules, or move those that matter most to its top."
    candidates = [
        ("Wording the description lacks", "high", "discovery_fidelity", add, missed),
        ("Fires on a near miss", "medium", "discovery_fidelity", narrow, wrong),
        ("Late rules are skipped", "medium", "instruction_adherence", shorten, showing("It skips")),
        ("Expectations not met", "high", "instruction_adherence", shorten, showing("Not met")),
    ]
    themes = [
        {"name": name, "impact": impact, "score": score, "edit": edit, "trials": list(shown)}
        for name, impact, score, edit, shown in candidates
        if shown
    ]
    names = "; ".join(str(theme["name"]).lower() for theme in themes)
    return {"summary": f"{LABEL} The weak trials show this: {names}.", "themes": themes}
