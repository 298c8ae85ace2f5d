"""Importing only what is used of a library's packages that do nothing but gather names."""

import ast
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType


def import_lazily(package: str) -> None:
    """Make the package, and those inside it, import each of their names on its first use."""
    sys.meta_path.insert(0, _Finder(package))


class _Finder(MetaPathFinder):
    def __init__(self, package: str) -> None:
        self._prefix = f"{package}."

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not f"{fullname}.".startswith(self._prefix):
            return None
        spec = PathFinder.find_spec(fullname, path)
        if spec and spec.submodule_search_locations and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(fullname, spec.loader.path)
        return spec


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        origins = _origins(self.get_source(self.name) or "")
        if origins is None:
            super().exec_module(module)
            return

        def find(name: str) -> object:
            if name in origins:
                return getattr(import_module(origins[name], self.name), name)
            if f".{name}" in origins.values():
                return import_module(f".{name}", self.name)
            raise AttributeError(f"module {self.name!r} has no attribute {name!r}")

        vars(module).update(__getattr__=find, __all__=list(origins))


def _origins(source: str) -> dict[str, str] | None:
    """Return the module that each name comes from, or None if the source does anything more."""
    origins: dict[str, str] = {}
    for statement in ast.parse(source).body:
        match statement:
            case ast.ImportFrom(module="__future__"):
                pass
            case ast.ImportFrom(module=str(module), names=names, level=1) if all(
                each.asname == each.name for each in names
            ):
                origins |= {each.name: f".{module}" for each in names}
            case _:
                return None
    return origins
