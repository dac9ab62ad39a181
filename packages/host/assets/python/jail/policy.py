"""What a confined child may do, as the JSON that src/internal/sandbox/policy.ts writes. Paths are absolute."""

from __future__ import annotations

from typing import Iterable, Literal, TypedDict


class Mount(TypedDict):
    source: str
    target: str
    writable: bool


class Limits(TypedDict):
    memoryBytes: int
    processes: int
    fileBytes: int


class Policy(TypedDict):
    level: Literal["namespaces", "landlock", "process"]
    cwd: str
    toolchains: list[str]
    readable: list[str]
    writable: list[str]
    mounts: list[Mount]
    network: bool
    limits: Limits
    env: dict[str, str]
    """Added to the caller's environment, after the private HOME and TMPDIR."""
    temp: str
    """Where the private folder is made, at the levels that have no file system of their own."""


def beneath(path: str, folders: Iterable[str]) -> bool:
    """Whether a normalised path is one of the folders or inside one."""
    return any(path == folder or path.startswith(folder.rstrip("/") + "/") for folder in folders)
