"""The docstrings under a model's fields, as their descriptions in its JSON schema.

Pydantic's `use_attribute_docstrings` reads them at import, which is a sixth of every start.
"""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic import BaseModel


def describe_fields(schema: dict[str, Any], model: type[BaseModel]) -> None:
    for name, field in model.model_fields.items():
        owner = next(each for each in model.__mro__ if name in inspect.get_annotations(each))
        docstring = _docstrings_in(owner.__module__).get((owner.__name__, name))
        described = schema.get("properties", {}).get(field.alias or name)
        if docstring and described is not None:
            described.setdefault("description", docstring)


@cache
def _docstrings_in(module: str) -> dict[tuple[str, str], str]:
    """Return them by the names of the class and the field."""
    found = {}
    for node in ast.parse(inspect.getsource(sys.modules[module])).body:
        if isinstance(node, ast.ClassDef):
            for statements in pairwise(node.body):
                match statements:
                    case ast.AnnAssign(ast.Name(field)), ast.Expr(ast.Constant(str(text))):
                        found[node.name, field] = inspect.cleandoc(text)
    return found
