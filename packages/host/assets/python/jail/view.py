"""The files that a tree has been given, and its private folders."""

from __future__ import annotations

import os
from typing import NamedTuple

from .policy import Policy


class View(NamedTuple):
    home: str
    temp: str
    writable: list[str]
    """Real paths."""
    read_only: dict[str, str]
    """The real paths beneath which a write is to be reported, each with its name on the machine."""


def make_private(policy: Policy, private: str) -> View:
    """Furnishes the private folder, at the levels that have no file system of their own."""
    os.mkdir(f"{private}/home")
    os.mkdir(f"{private}/tmp")
    watched: list[str] = []
    if policy["observe"]:
        watched = policy["observe"]["readOnly"] + [each["source"] for each in policy["mounts"] if not each["writable"]]
    writable = [os.path.realpath(path) for path in (*policy["writable"], private)]
    return View(f"{private}/home", f"{private}/tmp", writable, {real: real for real in map(os.path.realpath, watched)})


def link_lent(policy: Policy, home: str) -> None:
    """Makes what is lent from the user's home appear at the same place in the private one."""
    for path in policy["lent"]:
        os.makedirs(os.path.dirname(f"{home}/{path}"), exist_ok=True)
        os.symlink(os.path.join(policy["home"], path), f"{home}/{path}")


def remove(folder: str) -> None:
    """Follows no link, and is not stopped by the modes that the child left."""
    os.chmod(folder, 0o700)
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            remove(entry.path)
        else:
            os.unlink(entry.path)
    os.rmdir(folder)
