"""A script that checks one document against a JSON Schema, as a process of its own.

A schema's patterns and references can run without end, and only a process can be stopped.
"""

import json
import signal
import sys

from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry


def main() -> None:
    if hasattr(signal, "alarm"):
        signal.alarm(60)  # Should the server die first.
    schema, document = json.load(sys.stdin)
    # An empty registry, or a $ref would be fetched from the network.
    flaw = best_match(validator_for(schema)(schema, registry=Registry()).iter_errors(document))
    print(json.dumps(None if flaw is None else f"{flaw.json_path}: {flaw.message}"))


if __name__ == "__main__":
    main()
