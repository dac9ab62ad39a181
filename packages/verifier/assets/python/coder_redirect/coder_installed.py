"""Leads the imports of an installed copy of the project to its source, and keeps what only the installed copy has.

It works on entries of the import path, and not in sys.meta_path, since pytest looks for plugins there directly.
"""

from __future__ import annotations

import json
import os
import sys
from importlib import machinery
from importlib.machinery import FileFinder, ModuleSpec
from types import ModuleType

LOADERS = (
    (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
    (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
    (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
)


class Distribution:
    def __init__(self, sites: list[str], record: str, sources: dict[str, str], generated: list[str]) -> None:
        self.sites = {os.path.realpath(site) for site in sites}
        self.record = record
        # The folder that holds the source of each top-level name.
        self.sources = sources
        self.generated = set(generated)

    def was_source(self, path: str) -> bool:
        """Whether an installed file was copied from the source. If that lacks it now, it has been deleted."""
        if not path.endswith(".py") or path in self.generated or not os.path.exists(self.record):
            return False
        with open(self.record, encoding="utf-8") as lines:
            return any(line.startswith(path + ",") for line in lines)


# For each folder of a package that has been led: its distribution, and the installed and source roots.
packages: dict[str, tuple[Distribution, str, str]] = {}
distributions = [Distribution(**each) for each in json.loads(os.environ.get("CODER_INSTALLED", "[]"))]


def find(name: str, distribution: Distribution, site: str, source: str) -> ModuleSpec | None:
    parts = name.split(".")
    own, installed = (FileFinder(os.path.join(top, *parts[:-1]), *LOADERS).find_spec(name) for top in (source, site))
    if installed and installed.origin and distribution.was_source(os.path.relpath(installed.origin, site)):
        installed = None
    spec = next((each for each in (own, installed) if each and each.loader), own or installed)
    if spec is not None and spec.submodule_search_locations is not None:
        folders = [os.path.join(top, *parts) for top in (source, site)]
        # Other distributions may have their part of a namespace package in the same place.
        spec.submodule_search_locations = list(filter(os.path.isdir, folders))[: 1 if spec.loader else 2]
        for folder in folders:
            packages[folder] = (distribution, site, source)
            sys.path_importer_cache.pop(folder, None)
    return spec


class LeadingFinder(FileFinder):
    def find_spec(self, fullname: str, target: ModuleType | None = None) -> ModuleSpec | None:
        if "." in fullname and self.path in packages:
            return find(fullname, *packages[self.path])
        spec = super().find_spec(fullname, target)
        found = [
            find(fullname, each, self.path, each.sources[fullname])
            for each in distributions
            if spec is not None and fullname in each.sources and os.path.realpath(self.path) in each.sites
        ]
        first = found[0] if found else spec
        if len(found) > 1 and first is not None and first.loader is None:
            # Several of the project's distributions share this namespace package: every source comes first.
            folders = [folder for each in found if each for folder in each.submodule_search_locations or []]
            own = [folder for folder in folders if os.path.dirname(folder) != self.path]
            first.submodule_search_locations = [*own, os.path.join(self.path, fullname)]
        return first


def path_hook(entry: str) -> FileFinder:
    if entry in packages or any(os.path.realpath(entry) in each.sites for each in distributions):
        return LeadingFinder(entry, *LOADERS)
    raise ImportError("not a place of the project", path=entry)


if distributions:
    sys.path_hooks.insert(0, path_hook)
    sys.path_importer_cache.clear()
