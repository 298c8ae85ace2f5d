"""The shape of every stored document. Run this module for a release, to record them."""

import json
from pathlib import Path

from pydantic import TypeAdapter

import skillgrid.server.app  # noqa: F401 - its routes import every table
from skillgrid.storage.columns import Table
from skillgrid.storage.documents import VersionedJson
from skillgrid.storage.upgrades import current_version

RECORDED = Path(__file__).with_suffix(".json")


def documents():
    """Return each document's name with its type, once for each column that holds it."""
    columns = (column for table in Table.metadata.tables.values() for column in table.columns)
    return [(c.type.document, c.type.shape) for c in columns if isinstance(c.type, VersionedJson)]


def describe(shape):
    """Return, by path, what may stand there. A path that must be present also has "required"."""
    schema, found = TypeAdapter(shape).json_schema(), {}

    def visit(node, path, within):
        if "$ref" in node:
            name = node["$ref"].rpartition("/")[2]
            if name not in within:
                visit(schema["$defs"][name], path, {*within, name})
            return
        for option in [*node.get("anyOf", []), *node.get("oneOf", [])]:
            visit(option, path, within)
        fields = node.get("properties", {})
        if tag := fields.get("type", {}).get("const"):
            path = f"{path}<{tag}>"
        if "type" in node:
            found.setdefault(path, set()).update(map(str, node.get("enum", [node["type"]])))
        for name, field in fields.items():
            visit(field, f"{path}.{name}", within)
        for name in node.get("required", []):
            found.setdefault(f"{path}.{name}", set()).add("required")
        for item in [node.get("items"), node.get("additionalProperties")]:
            if isinstance(item, dict):
                visit(item, f"{path}[]", within)
        for at, item in enumerate(node.get("prefixItems", [])):
            visit(item, f"{path}[{at}]", within)

    visit(schema, "$", set())
    return {path: " ".join(sorted(allowed)) for path, allowed in found.items()}


def breaks(then, now):
    """Return why a document of the earlier shape might not be read whole in the later."""
    reasons = []
    for path, allowed in then.items():
        if lost := set(allowed.split()) - set(now.get(path, "").split()) - {"required"}:
            reasons.append(f"{path} no longer takes {', '.join(sorted(lost))}")
    for path, allowed in now.items():
        newly_required = "required" in set(allowed.split()) - set(then.get(path, "").split())
        if newly_required and path.rpartition(".")[0] in then:
            reasons.append(f"{path} has become required")
    return reasons


if __name__ == "__main__":
    shapes = {
        name: {"version": current_version(name), "paths": describe(shape)}
        for name, shape in documents()
    }
    RECORDED.write_text(json.dumps(shapes, indent=1, sort_keys=True) + "\n")
