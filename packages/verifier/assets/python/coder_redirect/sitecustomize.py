"""Starts the import redirection in any interpreter that has this folder on PYTHONPATH."""

import importlib.machinery
import importlib.util
import os
import sys

import coder_redirect  # noqa: F401


def run_shadowed() -> None:
    """Runs the sitecustomize that this one hides, if there is one."""
    here = os.path.dirname(os.path.abspath(__file__))
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if entry != here])
    if spec is not None and spec.loader is not None:
        module = importlib.util.module_from_spec(spec)
        sys.modules["sitecustomize"] = module
        spec.loader.exec_module(module)


run_shadowed()
if "CODER_TRACE" in os.environ:
    import coder_trace  # noqa: F401
