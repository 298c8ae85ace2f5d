"""The result of a search for collisions, for people."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.text import Text

from skillgrid.cli.terminal import indented, plain, warning_text
from skillgrid.cli.views.lift import share
from skillgrid.cli.views.steps import steps_text
from skillgrid.kit.terms import ListedAs, ProgramName
from skillgrid.kit.text import clip, count, listed, one_line
from skillgrid.scoring.collision_schemas import (
    Collisions,
    ProgramListing,
    SkillPair,
    TakenRequest,
    TargetRouting,
)

_MOST_NAMED = 8
_MOST_PAIRS = 25
_MOST_REQUESTS = 3
_MOST_STEPS = 12
_STYLES = {"collisions": "bold red", "none_found": "bold green", "inconclusive": "bold yellow"}
_STRAY_HEADINGS = {
    "undecided": "Undecided, for lack of trials",
    "stray": "Strays, which chance could explain",
}
_SHOWN: dict[ListedAs | None, str] = {
    ListedAs.CUT: "Its description was cut.",
    ListedAs.NAME_ONLY: "Only its name was shown.",
    ListedAs.ABSENT: "It was not listed.",
}


def collisions_text(found: Collisions) -> Iterator[RenderableType]:
    for each in found.left_out:
        yield plain(f"Left out: {each.slug}. {each.detail}", "dim")
    yield from map(warning_text, found.warnings)
    for routing in found.targets:
        yield ""
        yield from _target_text(found, routing)
    if shared := found.shared_requests:
        yield ""
        yield Text(f"Claimed by more than one skill: {count(len(shared), 'request')}", "bold")
        for request in shared[:_MOST_REQUESTS]:
            claimants = listed(request.skills, _MOST_NAMED)
            yield indented(plain(f"{_quoted(request.prompt)}: {claimants}"))
    yield ""
    yield Text("What each program would show, going by our imitation of it", "bold")
    yield from (indented(plain(line)) for line in _listing_lines(found.listings))
    yield from steps_text(found.next_steps[:_MOST_STEPS])
    yield from _rest(len(found.next_steps) - _MOST_STEPS, "more step")
    yield ""
    yield plain(found.summary, _STYLES.get(found.conclusion, "bold"))


def _target_text(found: Collisions, routing: TargetRouting) -> Iterator[RenderableType]:
    yield plain(routing.target, "bold")
    ungraded = f" Ungraded: {count(routing.ungraded, 'trial')}." if routing.ungraded else ""
    yield indented(plain(f"Routed rightly: {share(routing.routed_rightly)}.{ungraded}"))
    pairs = [pair for pair in found.pairs if pair.target == routing.target]
    for pair in pairs[:_MOST_PAIRS]:
        yield from _pair_text(pair)
    yield from _rest(len(pairs) - _MOST_PAIRS, "more pair")
    if routing.never_win:
        yield indented(plain(f"Never win: {listed(routing.never_win, _MOST_NAMED)}.", "yellow"))
    for verdict, heading in _STRAY_HEADINGS.items():
        strays = [
            _stray_text(pair)
            for pair in found.strays
            if (pair.target, pair.verdict) == (routing.target, verdict)
        ]
        if strays:
            yield indented(plain(f"{heading}: {listed(strays, _MOST_REQUESTS)}.", "dim"))


def _pair_text(pair: SkillPair) -> Iterator[RenderableType]:
    taker = f"{pair.taken_by} (built in)" if pair.built_in else pair.taken_by
    facts = [f" in {count(pair.trials, 'trial')}: {share(pair.share)}."]
    if look := pair.second_look:
        facts.append(f"Asked again: {look.trials} of {look.graded}.")
    if pair.listed_as in _SHOWN:
        facts.append(_SHOWN[pair.listed_as])
    who = plain(f"{taker} took the requests of {pair.expected}", "red")
    yield indented(Text.assemble(who, " ".join(facts)))
    for request in pair.requests[:_MOST_REQUESTS]:
        yield indented(plain(_request_text(request)), 4)
    yield from _rest(len(pair.requests) - _MOST_REQUESTS, "more request", depth=4)


def _stray_text(pair: SkillPair) -> str:
    counts = f"{pair.trials} of {pair.share.n}"
    if look := pair.second_look:
        counts += f", and asked again {look.trials} of {look.graded}"
    return f"{pair.taken_by} from {pair.expected} ({counts})"


def _request_text(request: TakenRequest) -> str:
    text = f"{request.trials}/{request.graded} {_quoted(request.prompt)}"
    if request.model_labelled:
        text += " (model-labelled)"
    if request.claimed_by_both:
        text += " (both claim it)"
    return text


def _listing_lines(listings: Sequence[ProgramListing]) -> Iterator[str]:
    """Yield a line for each program, or for each of its models if they differ."""
    for program in dict.fromkeys([*ProgramName, *(each.program for each in listings)]):
        by_model = {each.model: _listing_text(each) for each in listings if each.program == program}
        if len(texts := set(by_model.values())) == 1:
            yield f"{program.in_prose}: {texts.pop()}"
        else:
            yield from (f"{program.in_prose} on {m}: {text}" for m, text in by_model.items())


def _listing_text(listing: ProgramListing) -> str:
    losses = {"cut": listing.cut, "name only": listing.name_only, "not listed": listing.absent}
    sentences = [
        f"{count(len(skills), 'skill')} {loss}: {listed(skills, _MOST_REQUESTS)}."
        for loss, skills in losses.items()
        if skills
    ]
    if not listing.shows_descriptions:
        sentences.insert(0, "no descriptions, whatever the budget.")
    return " ".join(sentences) or "every description, whole."


def _rest(number: int, noun: str, depth: int = 2) -> Iterator[RenderableType]:
    if number > 0:
        yield indented(Text(f"--json has {count(number, noun)}.", "dim"), depth)


def _quoted(prompt: str) -> str:
    return f'"{clip(one_line(prompt), 100)}"'
