"""Makes an editable install import a copy of the project, where the copy cannot be mounted over the original.

Whatever slips past the redirection is stopped before it runs, so a passing test has run the copy's code.
"""

from __future__ import annotations

import json
import os
import sys
from importlib.machinery import BuiltinImporter, FrozenImporter, ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from typing import Any


def within(folder: str, path: str) -> bool:
    return path == folder or path.startswith(folder + os.sep)


class Redirection:
    def __init__(self, original: str, copy: str, kept: list[str]) -> None:
        self.original = original
        self.copy = copy
        # Installed dependencies lie inside the original, and are meant to be used there.
        self.kept = [*kept, copy, os.path.dirname(os.path.realpath(__file__))]

    def moved(self, path: str) -> str:
        """The copy's version of a path of the original; any other path as it is."""
        real = os.path.realpath(path)
        if not within(self.original, real) or any(within(folder, real) for folder in self.kept):
            return path
        return self.copy + real[len(self.original) :]

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "exec":
            return
        file = getattr(arguments[0], "co_filename", "")
        if os.path.isabs(file) and self.moved(file) != file:
            raise ImportError(
                f"coder: {file} belongs to the original project, not to the copy under test. "
                "Import it without naming the project's absolute path."
            )


class RedirectedFinder:
    """Stands in for the import hook of an editable install."""

    def __init__(self, finder: Any, redirection: Redirection) -> None:
        self._finder = finder
        self._moved = redirection.moved

    def __getattr__(self, name: str) -> Any:
        return getattr(self._finder, name)

    def find_spec(self, name: str, *arguments: Any, **options: Any) -> ModuleSpec | None:
        spec: ModuleSpec | None = self._finder.find_spec(name, *arguments, **options)
        if spec is None:
            return None
        folders = spec.submodule_search_locations
        if isinstance(folders, list):
            folders[:] = map(self._moved, folders)
        if not spec.has_location or spec.origin is None or self._moved(spec.origin) == spec.origin:
            return spec
        file = self._moved(spec.origin)
        return spec_from_file_location(name, file, submodule_search_locations=folders) if os.path.exists(file) else None


def install(redirection: Redirection) -> None:
    sys.path[:] = map(redirection.moved, sys.path)
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            # setuptools looks in these tables for files that only the copy may have, and for namespace packages.
            for table in (getattr(module, "MAPPING", {}), getattr(module, "NAMESPACES", {})):
                for key, value in table.items():
                    table[key] = (
                        redirection.moved(value) if isinstance(value, str) else [*map(redirection.moved, value)]
                    )
    for index, finder in enumerate(sys.meta_path):
        standard = any(finder is each for each in (BuiltinImporter, FrozenImporter, PathFinder))
        if not standard and hasattr(finder, "find_spec") and type(finder).__name__ != "DistutilsMetaFinder":
            sys.meta_path[index] = RedirectedFinder(finder, redirection)
    sys.addaudithook(redirection.audit)


if "CODER_INSTALLED" in os.environ:
    import coder_installed  # noqa: F401
if "CODER_REDIRECT" in os.environ:
    install(Redirection(**json.loads(os.environ["CODER_REDIRECT"])))
