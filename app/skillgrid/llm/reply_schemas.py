"""A reply's schema, less what a provider would refuse. The parser checks the reply in any case."""

import re

from skillgrid.llm.messages import JsonSchema

# OpenAI's strict mode refuses these, and limits the text of a longer enum.
_REFUSED_IN_ENUM = re.compile(r'["\\\x00-\x1f]')
_LONGEST_ENUM = 250


def fitted_schema(schema: JsonSchema, *, bounds_lists: bool) -> JsonSchema:
    """Return a copy that strict modes accept. Claude's cannot bound the length of a list."""
    fitted = dict(schema)
    if "properties" in schema:
        fitted["properties"] = {
            name: fitted_schema(each, bounds_lists=bounds_lists)
            for name, each in schema["properties"].items()
        }
        fitted |= {"required": list(schema["properties"]), "additionalProperties": False}
    if "items" in schema:
        fitted["items"] = fitted_schema(schema["items"], bounds_lists=bounds_lists)
    if "maxItems" in schema and not bounds_lists:
        fewest, most = fitted.pop("minItems", 0), fitted.pop("maxItems")
        length = f"Exactly {most}" if fewest == most else f"From {fewest} to {most}"
        fitted["description"] = f"{length} items."
    if "enum" in schema:
        values = fitted["enum"] = list(dict.fromkeys(schema["enum"]))
        refused = any(value == "" or _REFUSED_IN_ENUM.search(str(value)) for value in values)
        if refused or not 0 < len(values) <= _LONGEST_ENUM:
            del fitted["enum"]
    return fitted
