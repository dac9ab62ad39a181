"""Waits for unittest to be imported, so that a program that never uses it loads nothing more."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType


def observe() -> None:
    # The program may have replaced the path by now.
    sys.path.append(os.path.dirname(__file__))
    try:
        import coder_unittest
    finally:
        sys.path.pop()
    coder_unittest.install()


class Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        if hasattr(module, "TestLoader"):
            observe()


class Finder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "unittest" else None
        if spec is None or not isinstance(spec.loader, SourceFileLoader):
            return None
        spec.loader = Loader(name, spec.loader.path)
        return spec


if "unittest" in sys.modules:
    observe()
else:
    sys.meta_path.insert(0, Finder())
