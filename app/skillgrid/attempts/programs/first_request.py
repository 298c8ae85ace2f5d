"""A program's first request, caught by a stand-in: no key, no model and no cost."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256

from cachetools import LRUCache

from skillgrid.attempts.programs.base import Program
from skillgrid.attempts.programs.catalog import Catalog
from skillgrid.attempts.programs.runner import (
    LOOK_SECONDS,
    ProgramRunner,
    Session,
    Setting,
    workspace_to_look_in,
)
from skillgrid.formats.skill import Skill
from skillgrid.kit.tasks import first_of
from skillgrid.llm.faults import CallFailed, FaultCode
from skillgrid.llm.messages import Reply, Request, text_of

PROMPT = "Hello."
_OUTPUT_TOKENS = 8192


@dataclass(frozen=True)
class FirstRequest:
    version: str | None
    catalog: Catalog
    tools: list[str]
    likely_tokens: int


# A run is estimated and then started, and a program takes seconds to start.
_recent: LRUCache[object, FirstRequest] = LRUCache(32)


def files_of(program: Program, skills: Sequence[Skill]) -> dict[str, bytes]:
    """Return the skills' files, where the program looks for them."""
    location = program.skill_location
    return {location.path(s, file): data for s in skills for file, data in s.files.items()}


async def first_request(
    runner: ProgramRunner, program: Program, model: str, files: Mapping[str, bytes]
) -> FirstRequest:
    """Start the program in a workspace that has these files. Raise CallFailed."""
    digests = frozenset((path, sha256(data).digest()) for path, data in files.items())
    key = (await runner.find(program), model, digests)
    if (known := _recent.get(key)) is None:
        known = _recent[key] = await _catch(runner, program, model, files)
    return known


async def _catch(
    runner: ProgramRunner, program: Program, model: str, files: Mapping[str, bytes]
) -> FirstRequest:
    caught: asyncio.Queue[Request] = asyncio.Queue()

    async def stand_in(request: Request, /) -> Reply:
        if not request.tools:  # A side call, such as for a title.
            return Reply(message={"role": "assistant", "content": "None."}, finish="complete")
        caught.put_nowait(request)
        return await asyncio.Future[Reply]()

    setting = Setting(program, model, workspace_to_look_in(files), _OUTPUT_TOKENS, {})
    async with runner.start(setting, stand_in, look=True) as session:
        request = await first_of(caught.get(), _fail_when_it_ends(program, session))
    tools = [tool["name"] for tool in request.tools]
    catalog = program.catalog(map(text_of, request.messages))
    return FirstRequest(session.version, catalog, tools, request.likely_input_tokens)


async def _fail_when_it_ends(program: Program, session: Session) -> Request:
    try:
        async with asyncio.timeout(LOOK_SECONDS):
            ended = await session.say(PROMPT)
    except TimeoutError:
        detail = f"{program.title} made no call to its model in {LOOK_SECONDS} s."
        raise CallFailed(FaultCode.PROGRAM_FAILED, detail) from None
    raise session.failure("made no call to its model", ended)
