"""From the document that FastAPI makes to one that reads well, and generates good clients."""

import json
import re
from typing import Any

from skillgrid.api.errors import PROBLEM_MEDIA_TYPE
from skillgrid.folder_imports.schemas import FolderUpload
from skillgrid.server.openapi import prose
from skillgrid.skills.schemas import SkillCreate

Json = dict[str, Any]

_REFERENCE = re.compile(r'(?<="#/components/schemas/)[^"]+')
# FastAPI describes these once as they are read and once as they are written.
_RENAMED = {"Case-Input": "CaseInput", "RunRequest-Input": "RunRequest"}
_DROPPED = ("HTTPValidationError", "ValidationError", "RunRequest-Output")


def polish(generated: Json) -> Json:
    document: Json = json.loads(_REFERENCE.sub(lambda ref: _name(ref[0]), json.dumps(generated)))
    document["info"]["description"] = prose.INTRODUCTION
    document["tags"] = [{"name": name, "description": text} for name, text in prose.TAGS.items()]
    document["components"]["schemas"] = _schemas(document["components"]["schemas"])
    for path, operations in document["paths"].items():
        for operation in operations.values():
            _summarise(operation)
            _describe_replies(path, operation["responses"])
            if path.startswith("/v1/jobs"):
                operation["tags"] = ["Jobs"]
            if path.startswith("/v1/batches"):
                operation["tags"] = ["Batches"]
    for operations in document.get("webhooks", {}).values():
        _summarise(operations["post"])
        operations["post"]["responses"] = {"2XX": {"description": "Anything else is tried again."}}
    replies = [each["responses"] for path in document["paths"].values() for each in path.values()]
    _allow_new_fields(replies, document["components"]["schemas"], set())
    return document


def _allow_new_fields(replies: object, schemas: Json, seen: set[str]) -> None:
    """Let the schemas of replies gain fields, even those that are closed in a request."""
    for name in set(_REFERENCE.findall(json.dumps(replies))) - seen:
        seen.add(name)
        if schemas[name].get("additionalProperties") is False:
            del schemas[name]["additionalProperties"]
        _allow_new_fields(schemas[name], schemas, seen)


def _name(generated: str) -> str:
    if generated.startswith("Page_"):
        return f"{generated.split('_')[1]}Page"
    return _RENAMED.get(generated) or re.sub("-(Input|Output)$", "", generated)


def _schemas(generated: Json) -> Json:
    schemas: Json = {}
    # Routes that take JSON among other media types refer to these themselves.
    for shape in (SkillCreate, FolderUpload):
        upload = shape.model_json_schema(ref_template="#/components/schemas/{model}")
        schemas |= upload.pop("$defs", {}) | {shape.__name__: upload}
    # In this order, so that the Output replaces the Input that FastAPI makes for a webhook's body.
    for name in sorted(generated.keys() - _DROPPED):
        schemas[_name(name)] = generated[name] | {"title": _name(name)}
    for name, example in prose.EXAMPLES.items():
        schemas[name]["examples"] = [example]
    return dict(sorted(schemas.items()))


def _summarise(operation: Json) -> None:
    """Make the docstring's first sentence the summary, as it says more than the function's name."""
    first, _, rest = operation.pop("description").partition(". ")
    operation["summary"] = first.removesuffix(".")
    if rest:
        operation["description"] = rest


def _describe_replies(path: str, responses: Json) -> None:
    """Give each reply its real media type. FastAPI files every declared model under JSON."""
    for status, response in responses.items():
        content = response.get("content", {})
        if status[0] in "45":
            content[PROBLEM_MEDIA_TYPE] = content.popitem()[1] | {
                "examples": {
                    problem["code"]: {"value": problem}
                    for problem in prose.problems(status, path_has_id="{" in path)
                }
            }
        elif path.endswith("/events") and status == "200":
            content["text/event-stream"] = content.pop("application/json")
