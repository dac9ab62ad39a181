"""What one process is asked to do."""

from __future__ import annotations

import json
import os
from typing import NamedTuple

JOB_FILE = ".coder-job.json"


class Job(NamedTuple):
    folder: str
    #: Judges the tests, against a placeholder, and not a candidate.
    preflight: bool
    tests_name: str
    #: What ids and messages call the tests file.
    display_name: str
    solution_name: str
    #: A pytest configuration file among the support files.
    config_name: str | None
    #: Whether the folder holds something that pytest reads only as it starts.
    own_session: bool
    test_seconds: float
    load_seconds: float
    #: Cases that an earlier process has already judged.
    finished: list[str]
    #: Those among them that ended their process.
    fatal: list[str]
    #: How messages spell the options `python`, `support` and `solutionName`.
    options: dict[str, str]

    @property
    def tests_path(self) -> str:
        return os.path.join(self.folder, self.tests_name)

    @property
    def solution_path(self) -> str:
        return os.path.join(self.folder, self.solution_name + ".py")

    def is_solution(self, module: object) -> bool:
        """Whether a `__module__` is the solution's, which the tests may import from a package."""
        return isinstance(module, str) and module.rpartition(".")[2] == self.solution_name

    def is_callers(self, path: str) -> bool:
        """Whether a source file is the tests or one of their support files."""
        return path.startswith(self.folder + os.sep) and path != self.solution_path


def take() -> Job:
    """Reads and removes the job in the working folder."""
    with open(JOB_FILE, encoding="utf-8") as file:
        fields = json.load(file)
    os.remove(JOB_FILE)
    return Job(folder=os.getcwd(), **fields)
