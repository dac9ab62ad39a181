"""Changes to a file's mode, owner, times and size, which Landlock cannot judge.

A permitted change is made here, on a descriptor that was checked. Letting the caller go on instead would let it swap
the path after the check.
"""

from __future__ import annotations

import errno
import os
import struct
from typing import Callable

from . import kernel
from .calls import AT_FDCWD, Call, refusal
from .policy import beneath

# For each call: what it changes, and which arguments hold the descriptor, the path, the new value and the flags.
CALLS: dict[str, tuple[str, int | None, int | None, int, int | None]] = {
    "chmod": ("mode", None, 0, 1, None),
    "fchmod": ("mode", 0, None, 1, None),
    "fchmodat": ("mode", 0, 1, 2, None),
    "fchmodat2": ("mode", 0, 1, 2, 3),
    "chown": ("owner", None, 0, 1, None),
    "lchown": ("owner", None, 0, 1, None),
    "fchown": ("owner", 0, None, 1, None),
    "fchownat": ("owner", 0, 1, 2, 4),
    "utime": ("seconds", None, 0, 1, None),
    "utimes": ("microseconds", None, 0, 1, None),
    "futimesat": ("microseconds", 0, 1, 2, None),
    "utimensat": ("nanoseconds", 0, 1, 2, 3),
    "truncate": ("size", None, 0, 1, None),
}

_AT_SYMLINK_NOFOLLOW, _AT_EMPTY_PATH = 0x100, 0x1000


def _open_target(call: Call) -> int:
    """The file that a call means, as the caller would find it."""
    _, folder_at, path_at, _, flags_at = CALLS[call.name]
    folder = AT_FDCWD if folder_at is None else call.integer(folder_at)
    flags = 0 if flags_at is None else call.arguments[flags_at]
    base = call.folder(folder)
    if path_at is None or (call.arguments[path_at] == 0 and folder != AT_FDCWD):
        return os.open(base, os.O_PATH)
    path = call.text(path_at)
    if not path:
        return os.open(base if flags & _AT_EMPTY_PATH else "", os.O_PATH)
    if path.startswith("/proc/self/"):
        path = path.replace("self", str(call.pid), 1)
    follow = call.name != "lchown" and not flags & _AT_SYMLINK_NOFOLLOW
    return os.open(os.path.join(base, path), os.O_PATH | (0 if follow else os.O_NOFOLLOW))


def _times(call: Call, unit: str, index: int) -> bytes | None:
    """A caller's access and modification times, as `utimensat` takes them."""
    if call.arguments[index] == 0:
        return None
    if unit == "seconds":
        accessed, modified = struct.unpack("2q", call.read(index, 16))
        return struct.pack("4q", accessed, 0, modified, 0)
    times = struct.unpack("4q", call.read(index, 32))
    scale = 1000 if unit == "microseconds" else 1
    return struct.pack("4q", times[0], times[1] * scale, times[2], times[3] * scale)


def change(call: Call, writable: list[str], denied: Callable[[str], None]) -> int:
    """`writable` holds real paths. `denied` is told of a file outside them."""
    what, _, _, value_at, _ = CALLS[call.name]
    value = call.arguments[value_at]
    target = _open_target(call)
    try:
        path = f"/proc/self/fd/{target}"
        if not beneath(real := os.readlink(path), writable):
            denied(real)
            raise refusal(errno.EPERM)
        if what == "mode":
            os.chmod(path, value & 0o7777)
        elif what == "owner":
            os.chown(path, call.integer(value_at), call.integer(value_at + 1))
        elif what == "size":
            os.truncate(path, value)
        else:
            kernel.call("utimensat", AT_FDCWD, path.encode(), _times(call, what, value_at), 0)
    finally:
        os.close(target)
    return 0
