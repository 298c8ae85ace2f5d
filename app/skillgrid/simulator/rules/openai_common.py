"""What both of OpenAI's formats refuse."""

from skillgrid.simulator.exchange import Call, JsonObject
from skillgrid.simulator.models import traits_of
from skillgrid.simulator.rules.schemas import check_for_openai
from skillgrid.simulator.rules.violation import Violation, check_key, check_names, check_range

_NAME = "[a-zA-Z0-9_-]{1,64}"


def check_settings(call: Call, effort: str | None) -> None:
    check_key(call, 401)
    check_range(call.body, "temperature", 2)
    traits = traits_of(call.model)
    if traits.maker != "openai":
        return
    if effort and not traits.is_openai_reasoner:
        raise Violation(f"Unsupported parameter: {call.model} takes no reasoning effort.")
    if effort == ("minimal" if traits.is_gpt(since=(5, 1)) else "none"):
        raise Violation(f"Unsupported value: {call.model} takes no reasoning effort of {effort!r}.")
    for name in ("temperature", "top_p"):
        if call.thinks and call.body.get(name) not in (None, 1):
            raise Violation(
                f"Unsupported value: {name!r} does not support {call.body[name]} with this model."
                " Only the default (1) value is supported."
            )


def check_schemas(call: Call, functions: list[JsonObject], output: JsonObject | None) -> None:
    check_names("tools.name", [function["name"] for function in functions], _NAME)
    if traits_of(call.model).maker != "openai":
        return
    for function in functions:
        if function.get("strict") and function.get("parameters"):
            check_for_openai(f"function {function['name']!r}", function["parameters"])
    if output:
        check_names("response_format.name", [output["name"]], _NAME)
        if output.get("strict"):
            check_for_openai(f"response_format {output['name']!r}", output.get("schema", {}))
