"""What a simulated model that works says to the doctor."""

import json

from skillgrid.simulator.exchange import Call, Completion, ToolUse
from skillgrid.simulator.reading import LABEL


def is_doctors(call: Call) -> bool:
    return call.system.startswith("You are being asked one question, to test the connection.")


def doctor_reply(call: Call) -> Completion:
    if call.tools:
        return Completion(tool_uses=[ToolUse(call.tools[0], {"word": LABEL})])
    # Like a model, it knows of the other fields only if it was sent the schema.
    fields = (call.reply_schema or {}).get("properties", {})
    fixed = {name: field["enum"][0] for name, field in fields.items() if "enum" in field}
    return Completion(json.dumps({"word": LABEL, **fixed}))
