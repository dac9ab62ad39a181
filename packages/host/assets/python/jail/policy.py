"""What a confined child may do, as the JSON that src/JailPolicy.ts writes. Paths are absolute."""

from __future__ import annotations

from typing import Iterable, Literal, TypedDict


class Mount(TypedDict):
    source: str
    target: str
    writable: bool
    scratch: str | None
    """A folder that takes the writes in place of the source."""


class Served(TypedDict):
    port: int
    socket: str


class Observe(TypedDict):
    readOnly: list[str]
    """Writes aimed beneath these are reported, as are those beneath read-only mounts."""
    files: bool
    """Whether to report the hidden files that were looked for."""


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
    ports: list[int]
    """Of the machine's loopback."""
    services: list[Served]
    serves: Served | None
    """The child is a service. Its socket starts to listen once its port does."""
    home: str
    """The user's."""
    lent: list[str]
    """Paths, relative to `home`, that the private home links to."""
    observe: Observe | None
    limits: Limits
    env: dict[str, str]
    """Added to the caller's environment, after the private HOME and TMPDIR."""
    temp: str
    """Where the private folder is made, at the levels that have no file system of their own."""


def has_relay(policy: Policy) -> bool:
    return bool(policy["ports"] or policy["services"] or policy["serves"])


def shares_loopback(policy: Policy) -> bool:
    """Whether the tree needs a loopback of its own, and has no network namespace to give it one."""
    return policy["level"] == "landlock" or (
        policy["level"] == "namespaces" and policy["network"] and has_relay(policy)
    )


def beneath(path: str, folders: Iterable[str]) -> bool:
    """Whether a normalised path is one of the folders or inside one."""
    return any(path == folder or path.startswith(folder.rstrip("/") + "/") for folder in folders)
