"""Prints the OpenAPI document."""

import json

from skillgrid.server.app import create_app


def openapi_json() -> str:
    return json.dumps(create_app().openapi(), indent=2) + "\n"


if __name__ == "__main__":
    print(openapi_json(), end="")
