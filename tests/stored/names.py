"""The names that programs rely on."""

import inspect

from typer.main import get_command

from skillgrid import client
from skillgrid.cli.main import app
from skillgrid.server.app import create_app
from skillgrid.settings import Settings, variable_for


def public_names():
    return sorted({*_api(), *_commands(get_command(app), "skillgrid"), *_python(), *_settings()})


def _api():
    document = create_app().openapi()
    for path, operations in (document["paths"] | document["webhooks"]).items():
        for method, operation in operations.items():
            yield (route := f"{method} {path} {operation['operationId']}")
            yield from (f"{route} {each['name']}" for each in operation.get("parameters", []))
    for name, schema in document["components"]["schemas"].items():
        yield from _values(name, schema)
        for field, below in schema.get("properties", {}).items():
            yield f"{name}.{field}"
            yield from _values(f"{name}.{field}", below)


def _values(name, schema):
    for option in schema.get("anyOf", [schema]):
        values = [option["const"]] if "const" in option else option.get("enum", [])
        yield from (f"{name} = {value}" for value in values)


def _commands(command, spelt):
    yield spelt
    flags = (flag for each in command.params for flag in (*each.opts, *each.secondary_opts))
    yield from (f"{spelt} {flag}" for flag in flags if flag.startswith("-"))
    for name, below in getattr(command, "commands", {}).items():
        yield from _commands(below, f"{spelt} {name}")


def _python():
    yield from (f"skillgrid.client.{name}" for name in client.__all__)
    for name, method in inspect.getmembers(client.Client, inspect.isfunction):
        if not name.startswith("_"):
            yield from (f"Client.{name}({each})" for each in inspect.signature(method).parameters)


def _settings():
    return map(variable_for, Settings.model_fields)
