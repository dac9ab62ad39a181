"""Starts the report of unittest. Every interpreter with this folder on PYTHONPATH reads this, however old it is."""

import os
import sys

if sys.version_info >= (3, 7):  # noqa: UP036
    from importlib.machinery import PathFinder
    from importlib.util import module_from_spec

    if "CODER_REPORTS" in os.environ:
        import coder_loaded  # noqa: F401
        import coder_unittest_hook  # noqa: F401

    # Only later folders are searched for the sitecustomize that this one hides, since an earlier one has run.
    folders = [os.path.abspath(entry) for entry in sys.path]
    hidden = PathFinder.find_spec("sitecustomize", folders[folders.index(os.path.dirname(__file__)) + 1 :])
    if hidden is not None and hidden.loader is not None:
        sys.modules["sitecustomize"] = module_from_spec(hidden)
        hidden.loader.exec_module(sys.modules["sitecustomize"])
