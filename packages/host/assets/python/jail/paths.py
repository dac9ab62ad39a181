"""Which paths a call names, and what it means to do with them."""

from __future__ import annotations

import os
import struct
from typing import Iterator, Literal

from .calls import AT_FDCWD, Call

Intent = Literal["look", "write", "write or make", "make", "replace", "remove"]

WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC

# For each call: which arguments hold the folder's descriptor and the path. The flags of `open` come next.
OPENS: dict[str, tuple[int | None, int]] = {"open": (None, 0), "openat": (0, 1), "openat2": (0, 1)}
LOOKS: dict[str, tuple[int | None, int]] = {
    **dict.fromkeys(("stat", "lstat", "access", "execve", "chdir"), (None, 0)),
    **dict.fromkeys(("newfstatat", "statx", "faccessat", "faccessat2"), (0, 1)),
}
CHANGES: dict[str, list[tuple[int | None, int, Intent]]] = {
    "creat": [(None, 0, "write or make")],
    "mkdir": [(None, 0, "make")],
    "mkdirat": [(0, 1, "make")],
    "symlink": [(None, 1, "make")],
    "symlinkat": [(1, 2, "make")],
    "link": [(None, 1, "make")],
    "linkat": [(2, 3, "make")],
    "rmdir": [(None, 0, "remove")],
    "unlink": [(None, 0, "remove")],
    "unlinkat": [(0, 1, "remove")],
    "rename": [(None, 0, "remove"), (None, 1, "replace")],
    "renameat": [(0, 1, "remove"), (2, 3, "replace")],
    "renameat2": [(0, 1, "remove"), (2, 3, "replace")],
}


def open_flags(call: Call) -> int:
    index = OPENS[call.name][1] + 1
    return struct.unpack("Q", call.read(index, 8))[0] if call.name == "openat2" else call.integer(index)


def _open_intent(flags: int) -> Intent:
    if flags & os.O_CREAT:
        return "make" if flags & os.O_EXCL else "write or make"
    return "write" if flags & WRITE_FLAGS else "look"


def named(call: Call) -> Iterator[tuple[str, Intent]]:
    """Each path is absolute, with its links and `..` as they were given."""
    if call.name in OPENS:
        places = [(*OPENS[call.name], _open_intent(open_flags(call)))]
    elif call.name in LOOKS:
        places = [(*LOOKS[call.name], "look")]
    else:
        places = CHANGES[call.name]
    for folder_at, path_at, intent in places:
        if path := call.text(path_at):
            yield call.absolute(path, AT_FDCWD if folder_at is None else call.integer(folder_at)), intent


def real(path: str) -> str | None:
    """Where a path leads, if anywhere. Far quicker than `os.path.realpath`."""
    try:
        descriptor = os.open(path, os.O_PATH)
    except OSError:
        return None
    try:
        return os.readlink(f"/proc/self/fd/{descriptor}")
    finally:
        os.close(descriptor)


def changed(path: str, intent: Intent) -> str | None:
    """The real path that would change. None where the call would change nothing, even if it were allowed."""
    if intent in ("write", "write or make") and ((target := real(path)) or intent == "write"):
        return target
    folder, name = os.path.split(path.rstrip("/"))
    if intent in ("make", "remove") and os.path.lexists(path) == (intent == "make"):
        return None
    parent = real(folder)
    return parent and os.path.join(parent, name)
