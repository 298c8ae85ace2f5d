"""Run a Python check, and print its verdict. Any other end leaves the check ungraded."""

import json
import math
import re
import runpy
import sys
import textwrap
from pathlib import Path
from typing import Any

_HERE = Path(__file__).parent


class _Context(dict[str, Any]):
    """A context that has no default for what is not given, as the check would pass on nothing."""

    def get(self, key: str, default: Any = None) -> Any:
        return self[key]

    def __missing__(self, key: str) -> Any:
        raise LookupError(f"context has no {key} here")


def _result(code: str, names: dict[str, Any]) -> Any:
    if code.startswith("file://"):
        path, _, function = code.removeprefix("file://").partition(":")
        module = _HERE / "files" / path
        sys.path.insert(0, str(module.parent))
        check = runpy.run_path(str(module))[function or "get_assert"]
        return check(names["output"], names["context"])
    try:
        expression = compile(code.strip(), "check", "eval")
    except SyntaxError:
        exec(f"def check():\n{textwrap.indent(code, '    ')}", names)
        return names["check"]()
    return eval(expression, names)


def main() -> None:
    given = json.loads((_HERE / "given.json").read_text())
    code = given.pop("code")
    names = given | {"context": _Context(given["context"]), "json": json, "math": math, "re": re}
    try:
        result = _result(code, names)
    except (AssertionError, json.JSONDecodeError) as error:
        result = {"raised": repr(error)}
    print(f"\nskillgrid-verdict {json.dumps(result, default=str)}")


if __name__ == "__main__":
    main()
