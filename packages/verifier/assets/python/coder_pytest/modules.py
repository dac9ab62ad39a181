"""Imports what lies in the job's folder: the caller's modules rewritten, the solution under watch."""

from __future__ import annotations

import linecache
import os
import re
import sys
import tokenize
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from types import ModuleType
from typing import Any, Callable, Sequence

from . import instrument
from .job import Job

_IMPORT = re.compile(r"^[ \t]*(?:from|import)[ \t]+\.*(\w[\w.]*)", re.MULTILINE)
_FROM_IMPORT = re.compile(r"^[ \t]*from[ \t]+\.*([\w.]*)[ \t]+import[ \t]+([\w, ]+)", re.MULTILINE)


def read_source(path: str) -> str:
    """Also pins the text for messages, in case the candidate rewrites the file."""
    # Node wrote these two files as UTF-8, whatever a coding comment in them says.
    with open(path, encoding="utf-8") as file:
        source = file.read().lstrip("\ufeff")
    linecache.cache[path] = (len(source), None, [line + "\n" for line in source.split("\n")], path)
    return source


def import_name(tests: str, solution_name: str) -> str:
    """The name under which the tests import the solution: `pkg.mod` for `mod`, if they know it by no other."""
    imported = _IMPORT.findall(tests)
    for package, names in _FROM_IMPORT.findall(tests):
        imported += [f"{package}.{name}".lstrip(".") for name in names.replace(",", " ").split()]
    if solution_name in imported:
        return solution_name
    ours = (name for name in imported if name.partition(".")[0] not in sys.modules)
    return next((name for name in ours if name.endswith("." + solution_name)), solution_name)


class Finder:
    """Both the finder and the loader. It stands first in `sys.meta_path`."""

    def __init__(
        self, job: Job, tests: str, load_solution: Callable[[ModuleType], None], names: dict[str, object]
    ) -> None:
        self._job = job
        self.import_name = import_name(tests, job.solution_name)
        self._load_solution = load_solution
        self._names = names
        #: Why a support module could not be imported, which pytest would only print.
        self.error: BaseException | None = None
        self.support: list[ModuleType] = []

    def install(self) -> None:
        # The solution may share its name with a module that is already loaded, such as `queue`.
        sys.modules.pop(self._job.solution_name, None)
        sys.path.insert(0, self._job.folder)
        sys.meta_path.insert(0, self)
        sys.dont_write_bytecode = True

    def stay_first(self) -> None:
        sys.meta_path.remove(self)
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        loader: Any = self
        if name in (self._job.solution_name, self.import_name):
            return spec_from_file_location(name, self._job.solution_path, loader=loader)
        folders = [folder for folder in path or sys.path if str(folder).startswith(self._job.folder)]
        spec = PathFinder.find_spec(name, folders) if folders else None
        if spec is None and self.import_name.startswith(name + "."):
            # A package above the solution that was not passed along is taken to be empty.
            exists = any(finder.find_spec(name, path) for finder in sys.meta_path if finder is not loader)
            return None if exists else ModuleSpec(name, None, is_package=True)
        if spec is None or spec.origin is None or not spec.origin.endswith(".py"):
            return None
        return spec_from_file_location(
            name, spec.origin, loader=loader, submodule_search_locations=spec.submodule_search_locations
        )

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def get_code(self, name: str) -> object:
        """For `runpy.run_module`, with which tests run a solution as a script."""
        spec = self.find_spec(name)
        path = self._job.solution_path if spec is None or spec.origin is None else spec.origin
        return compile(read_source(path), path, "exec", dont_inherit=True)

    def get_data(self, path: str) -> bytes:
        """For `pkgutil.get_data`."""
        with open(path, "rb") as file:
            return file.read()

    def exec_module(self, module: ModuleType) -> None:
        path = module.__file__ or ""
        if os.path.abspath(path) == self._job.solution_path:
            self._load_solution(module)
            sys.modules.setdefault(self._job.solution_name, module)
            return
        try:
            with tokenize.open(path) as file:
                tree = instrument.rewrite(file.read(), path, self.import_name, is_tests=False)[0].tree
            vars(module).update(self._names)
            self.support.append(module)
            exec(compile(tree, path, "exec", dont_inherit=True), vars(module))
        except BaseException as error:
            self.error = error
            raise
