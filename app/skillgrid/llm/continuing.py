"""Turns that a provider pauses."""

from dataclasses import replace

from skillgrid.llm.messages import Ask, Reply, Request, user

# Anthropic's remedy for an empty turn. It follows a paused one too, since newer models refuse a
# conversation that ends in their own words.
CONTINUE = "Please continue."
MOST_PAUSES = 3


async def ask_through_pauses(ask: Ask, request: Request) -> Reply:
    """Ask, and have a paused turn continued. The reply has the text of the whole turn."""
    reply, said = await ask(request), ""
    for _ in range(MOST_PAUSES):
        if not reply.paused:
            break
        said += reply.text
        so_far = [reply.message] if reply.text.strip() else []
        messages = [*request.messages, *so_far, user(CONTINUE)]
        request = replace(request, messages=messages, second_try=True)
        reply = await ask(request)
    whole = {"role": "assistant", "content": said + reply.text}
    return reply.model_copy(update={"message": whole}) if said else reply
