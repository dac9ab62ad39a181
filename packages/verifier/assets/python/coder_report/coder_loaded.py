"""Lists the modules that an interpreter loaded, and where it looked, so that a change to one can be noticed."""

from __future__ import annotations

import atexit
import contextlib
import os
import sys


def record(reports: str) -> None:
    # Tests leave odd things in sys.modules. Asking a lazy module for its file would load it.
    with contextlib.suppress(Exception):
        modules = [each for each in list(sys.modules.values()) if issubclass(type(each), type(sys))]
        files = [object.__getattribute__(each, "__dict__").get("__file__") for each in modules]
        paths = [path for path in (sys.executable, *sys.path, *files) if isinstance(path, str) and os.path.isabs(path)]
        with open(os.path.join(reports, "loaded"), "ab", buffering=0) as listing:
            listing.write(os.fsencode("\n".join(paths) + "\n"))


atexit.register(record, os.environ["CODER_REPORTS"])
