"""Takes a forked child through a small test while it waits for its job.

Most of a small run's time goes on copying the worker's pages as they are first touched, and this does that early.
"""

from __future__ import annotations

import os
import sys
from pathlib import Path

import pytest

from . import instrument
from .job import Job
from .modules import read_source
from .tampering import Tampering

_SOURCE = "def test_sample():\n    assert abs(-1) == 1\n"


def test_sample() -> None:
    """The test that the warm-up runs."""


def warm_up(session: pytest.Session) -> None:
    path = os.path.abspath(__file__)
    read_source(path)
    compile(instrument.rewrite(_SOURCE, path, "", is_tests=True)[0].tree, path, "exec")
    Tampering(Job("", False, "", "", "", None, False, 0, 0, [], [], {}), "", "").undo(only_candidate_ran=True)

    module = pytest.Module.from_parent(session, path=Path(path))
    module.obj = sys.modules[__name__]
    for item in session.genitems(module):
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=None)
