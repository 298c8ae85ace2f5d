"""Prints the OpenAPI document."""

import json

from skillgrid.server.app import create_app

print(json.dumps(create_app().openapi(), indent=2))
