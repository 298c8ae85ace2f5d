"""The parts of JSON Schema that Anthropic and OpenAI can hold a model to."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from skillgrid.simulator.exchange import JsonObject
from skillgrid.simulator.rules.violation import Violation

_ANTHROPIC_LACKS = (
    *("oneOf", "not", "maxItems", "uniqueItems", "minLength", "maxLength"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
)
_OPENAI_LACKS = ("oneOf", "allOf", "not", "if", "uniqueItems", "dependentRequired")


def check_for_anthropic(field: str, schema: JsonObject) -> None:
    for path, node in _nodes(schema):
        if problem := _shared_problem(node, _ANTHROPIC_LACKS) or _anthropic_problem(node):
            raise Violation(f"{field}: at {path}, {problem}.")
    if _is_recursive(schema):
        raise Violation(f"{field}: recursive schemas are not supported.")


def check_for_openai(field: str, schema: JsonObject) -> None:
    if schema.get("type") != "object" or "anyOf" in schema:
        raise Violation(f"Invalid schema for {field}: the root must be of type 'object'.")
    for path, node in _nodes(schema):
        if problem := _shared_problem(node, _OPENAI_LACKS) or _openai_problem(node):
            raise Violation(f"Invalid schema for {field}: at {path}, {problem}.")


def _shared_problem(node: JsonObject, lacking: tuple[str, ...]) -> str | None:
    if keyword := next((each for each in lacking if each in node), None):
        return f"{keyword!r} is not supported"
    if not node.keys() & {"type", "anyOf", "allOf", "$ref", "enum", "const"}:
        return "the schema must have a 'type'"
    if _may_be("object", node) and node.get("additionalProperties") is not False:
        return "'additionalProperties' must be set to false"
    return None


def _anthropic_problem(node: JsonObject) -> str | None:
    if node.get("minItems", 0) > 1:
        return "'minItems' over 1 is not supported"
    if "anyOf" in node and node.keys() & {"type", "properties"}:
        return "'anyOf' cannot have 'type' or 'properties' beside it"
    if any(isinstance(each, dict | list) for each in node.get("enum", [])):
        return "an enum cannot hold an object or an array"
    if not node.get("$ref", "#").startswith("#"):
        return "an external '$ref' is not supported"
    return None


def _openai_problem(node: JsonObject) -> str | None:
    if optional := node.get("properties", {}).keys() - node.get("required", []):
        return f"'required' must include every property, and lacks {min(optional)!r}"
    if "$ref" in node and len(node) > 1:
        return "'$ref' cannot have other keywords beside it"
    if _may_be("array", node) and "items" not in node:
        return "an array must have 'items'"
    literals = [*node.get("enum", []), node.get("const")]
    if any(isinstance(each, str) and {'"', "\n"} & set(each) for each in literals):
        return "a quote or a line break is not allowed in string literals"
    return None


def _may_be(kind: str, node: JsonObject) -> bool:
    kinds = node.get("type")
    return kind in kinds if isinstance(kinds, list) else kinds == kind


def _nodes(node: object, path: str = "#") -> Iterator[tuple[str, JsonObject]]:
    """Yield a schema and each one inside it, with its JSON pointer."""
    if not isinstance(node, dict):
        return
    yield path, node
    for keyword in ("properties", "$defs", "definitions"):
        for name, inner in node.get(keyword, {}).items():
            yield from _nodes(inner, f"{path}/{keyword}/{name}")
    for keyword in ("anyOf", "allOf", "prefixItems"):
        for index, inner in enumerate(node.get(keyword, [])):
            yield from _nodes(inner, f"{path}/{keyword}/{index}")
    yield from _nodes(node.get("items"), f"{path}/items")


def _is_recursive(schema: JsonObject) -> bool:
    references = {path: node["$ref"] for path, node in _nodes(schema) if "$ref" in node}
    leads_to = {
        target: [to for path, to in references.items() if f"{path}/".startswith(f"{target}/")]
        for target in references.values()
    }
    try:
        TopologicalSorter(leads_to).prepare()
    except CycleError:
        return True
    return False
