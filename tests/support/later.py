"""Replies as a later server might send them, made from the JSON Schema of today's."""

from functools import cache

from pydantic import TypeAdapter

NEW_FIELD = {"added_later": {"by": ["a later server"]}}
_PLAIN = {"string": "text", "integer": 1, "number": 0.5, "boolean": True, "null": None}
_FORMATTED = {"date-time": "2030-01-02T03:04:05Z", "date": "2030-01-02"}


def later(value):
    return f"later_{value}"


@cache
def schema_of(shape):
    return TypeAdapter(shape).json_schema(mode="serialization")


class Inventor:
    """Makes up a reply that has something unknown at every place where there can be."""

    def __init__(self, definitions, turn):
        self._definitions = definitions
        self._turn = turn
        self.widest = 1
        """With this many turns, each option of each union has been taken."""

    def invent(self, schema, tag=None):
        schema = _resolve(schema, self._definitions)
        if "discriminator" in schema:
            tags = schema["discriminator"]["mapping"]
            if (tag := self._choose([later("type"), *tags])) in tags:
                return self.invent({"$ref": tags[tag]}, tag)
            return {"type": tag, **NEW_FIELD}
        if options := [each for each in schema.get("anyOf", []) if each != {"type": "null"}]:
            return self.invent(self._choose(options))
        if values := _values_of(schema):
            return later(values[0])
        if "properties" in schema:
            fields = {name: self.invent(each) for name, each in schema["properties"].items()}
            return fields | NEW_FIELD | ({"type": tag} if tag else {})
        if schema.get("type") == "object":
            names, values = schema.get("propertyNames", {}), schema.get("additionalProperties")
            key = self.invent(names) if "$ref" in names or "enum" in names else "1"
            return {key: self.invent(values) if isinstance(values, dict) else 1}
        if "prefixItems" in schema:
            return [self.invent(each) for each in schema["prefixItems"]]
        if schema.get("type") == "array":
            return [self.invent(schema.get("items", {}))]
        return _FORMATTED.get(schema.get("format")) or _PLAIN[schema.get("type", "string")]

    def _choose(self, options):
        self.widest = max(self.widest, len(options))
        return options[self._turn % len(options)]


def disguise(reply, shape, wanted):
    """Return a real reply with a new field in each object, and with unknown values.

    `wanted` is asked of each value of an enum. It gets the enum's values, or "tag" for the type of
    a union's member.
    """
    definitions = schema_of(shape).get("$defs", {})

    def change(value, schema):
        schema = _resolve(schema, definitions)
        if isinstance(value, dict) and "discriminator" in schema:
            member = change(value, {"$ref": schema["discriminator"]["mapping"][value["type"]]})
            return member | {"type": later(value["type"]) if wanted("tag") else value["type"]}
        for option in schema.get("anyOf", []):
            if (changed := change(value, option)) != value:
                return changed
        if isinstance(value, str) and value in _values_of(schema):
            return later(value) if wanted(tuple(_values_of(schema))) else value
        if isinstance(value, list) and "items" in schema:
            return [change(item, schema["items"]) for item in value]
        if isinstance(value, dict) and (fields := schema.get("properties")):
            return {k: change(own, fields.get(k, {})) for k, own in value.items()} | NEW_FIELD
        if isinstance(value, dict) and isinstance(each := schema.get("additionalProperties"), dict):
            names = schema.get("propertyNames", {})
            # A later server adds keys, and takes none away.
            return {
                key: change(own, each)
                for known, own in value.items()
                for key in (known, change(known, names))
            }
        return value

    return change(reply, schema_of(shape))


def _resolve(schema, definitions):
    while "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    return schema


def _values_of(schema):
    values = [schema["const"]] if "const" in schema else schema.get("enum", [])
    return [value for value in values if isinstance(value, str)]
