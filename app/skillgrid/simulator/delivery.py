"""Sending a reply over HTTP, whole or damaged."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, cast

from starlette.types import Receive, Send

from skillgrid.simulator.exchange import Call, Damage, JsonObject, Refusal
from skillgrid.simulator.tokens import encoded
from skillgrid.simulator.wires.wire import Wire

# Skillgrid looks for this, and labels whatever comes of the reply as simulated.
_LABEL = {"x-simulated": "true"}
_TIMEOUT_PAGE = b"<html><head><title>504 Gateway Time-out</title></head><body></body></html>"


@dataclass(frozen=True)
class Delivery:
    status: int | None
    """None if the connection closes before any reply."""
    body: bytes = b""
    content_type: str = "application/json"
    headers: Mapping[str, str] = field(default_factory=dict)
    breaks_off: bool = False

    async def send(self, receive: Receive, send: Send) -> None:
        if self.status is None:
            await _hang_up(receive, send)
            return
        headers = {**_LABEL, "content-type": self.content_type}
        if self.content_type != "text/event-stream":
            headers["content-length"] = str(len(self.body))
        headers |= {name.lower(): value for name, value in self.headers.items()}
        raw = [(name.encode(), value.encode("latin-1")) for name, value in headers.items()]
        await send({"type": "http.response.start", "status": self.status, "headers": raw})
        body = self.body[: len(self.body) // 2] if self.breaks_off else self.body
        await send({"type": "http.response.body", "body": body, "more_body": self.breaks_off})
        if self.breaks_off:
            await _hang_up(receive, send)


def of_refusal(wire: Wire, refusal: Refusal) -> Delivery:
    body = json.dumps(wire.refuse(refusal)) if refusal.raw_body is None else refusal.raw_body
    return Delivery(refusal.status, encoded(body), headers=refusal.headers)


def of_reply(wire: Wire, call: Call, reply: JsonObject, damage: Damage | None) -> Delivery:
    fields = wire.USAGE_FIELDS
    match damage:
        case "dropped":
            return Delivery(None)
        case "gateway_timeout":
            return Delivery(504, _TIMEOUT_PAGE, "text/html")
        case "gateway_error":
            return Delivery(500, b'{"error": {"code": 500, "message": "Upstream failed."}}')
        case "no_cache_counts":
            usage = reply[fields.usage]
            for name in ("cache_read_input_tokens", "cache_creation_input_tokens"):
                usage.pop(name, None)
        case "garbled":
            return Delivery(200, b"\x1f\x8b\x08 simulated noise")
        case "no_usage":
            del reply[fields.usage]
        case "no_input_count":
            reply[fields.usage].pop(fields.input_count, None)
        case "no_output_count":
            reply[fields.usage].pop(fields.output_count, None)
    if call.streams:
        events = "".join(_event(each) for each in wire.stream(call, reply))
        whole = Delivery(200, events.encode(), "text/event-stream")
    else:
        whole = Delivery(200, json.dumps(reply).encode())
    return replace(whole, breaks_off=damage == "breaks_off")


def _event(event: JsonObject | str) -> str:
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


async def _hang_up(receive: Receive, send: Send) -> None:
    # ASGI has no way to close a connection, but uvicorn's `send` is a method of what holds it.
    cast(Any, send).__self__.transport.close()
    # Returning before uvicorn has seen the close would make it log an error.
    while (await receive())["type"] != "http.disconnect":
        pass
