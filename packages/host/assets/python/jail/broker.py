"""Answers, in the supervisor, the calls that Landlock cannot judge: changes to a file's metadata or to another process.

A permitted change to a file is made here, on a descriptor that was checked. Letting the caller go on instead would let
it swap the path after the check.
"""

from __future__ import annotations

import contextlib
import ctypes
import errno
import fcntl
import os
import struct

from . import kernel, processes
from .policy import beneath
from .syscalls import NUMBERS

# For each call: what it changes, and which arguments hold the descriptor, the path, the new value and the flags.
FILE_CALLS: dict[str, tuple[str, int | None, int | None, int, int | None]] = {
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
# The first argument of each is a process.
SIGNAL_CALLS = ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo")
TUNING_CALLS = ("prlimit64", "sched_setaffinity", "sched_setattr", "sched_setparam", "sched_setscheduler")

_NAMES = {number: name for name, number in NUMBERS.items()}
_RECEIVE, _SEND = 0xC0502100, 0xC0182101
_REQUEST = struct.Struct("QIIiIQ6q")
_CONTINUE = 1
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW, _AT_EMPTY_PATH = -100, 0x100, 0x1000
_PATH_MAX = 4096


def _int(argument: int) -> int:
    return ctypes.c_int(argument).value


def _memory(pid: int, address: int, size: int) -> bytes:
    descriptor = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
    try:
        return os.pread(descriptor, size, address)
    finally:
        os.close(descriptor)


def _open_target(pid: int, name: str, arguments: list[int]) -> int:
    """The file that a call means, as the caller would find it."""
    _, folder_at, path_at, _, flags_at = FILE_CALLS[name]
    folder = _AT_FDCWD if folder_at is None else _int(arguments[folder_at])
    flags = 0 if flags_at is None else arguments[flags_at]
    base = f"/proc/{pid}/cwd" if folder == _AT_FDCWD else f"/proc/{pid}/fd/{folder}"
    if path_at is None or (arguments[path_at] == 0 and folder != _AT_FDCWD):
        return os.open(base, os.O_PATH)
    path = os.fsdecode(_memory(pid, arguments[path_at], _PATH_MAX).partition(b"\0")[0])
    if not path:
        return os.open(base if flags & _AT_EMPTY_PATH else "", os.O_PATH)
    if path.startswith("/proc/self/"):
        path = path.replace("self", str(pid), 1)
    follow = name != "lchown" and not flags & _AT_SYMLINK_NOFOLLOW
    return os.open(os.path.join(base, path), os.O_PATH | (0 if follow else os.O_NOFOLLOW))


def _times(pid: int, unit: str, address: int) -> bytes | None:
    """A caller's access and modification times, as `utimensat` takes them."""
    if address == 0:
        return None
    if unit == "seconds":
        accessed, modified = struct.unpack("2q", _memory(pid, address, 16))
        return struct.pack("4q", accessed, 0, modified, 0)
    times = struct.unpack("4q", _memory(pid, address, 32))
    scale = 1000 if unit == "microseconds" else 1
    return struct.pack("4q", times[0], times[1] * scale, times[2], times[3] * scale)


def _change_file(pid: int, name: str, arguments: list[int], writable: list[str]) -> None:
    what, _, _, value_at, _ = FILE_CALLS[name]
    value = arguments[value_at]
    target = _open_target(pid, name, arguments)
    try:
        path = f"/proc/self/fd/{target}"
        if not beneath(os.readlink(path), writable):
            raise OSError(errno.EPERM, name)
        if what == "mode":
            os.chmod(path, value & 0o7777)
        elif what == "owner":
            os.chown(path, _int(value), _int(arguments[value_at + 1]))
        elif what == "size":
            os.truncate(path, value)
        else:
            kernel.call("utimensat", _AT_FDCWD, path.encode(), _times(pid, what, value), 0)
    finally:
        os.close(target)


def _check_process(name: str, pid: int) -> None:
    if name == "kill" and pid <= 0:
        # The tree has a session of its own, so no outside process shares a group with it.
        if pid != 0 and all(each.group != -pid for each in processes.Tree().scan()):
            raise OSError(errno.ESRCH, name)
    elif not processes.is_descendant(pid):
        raise OSError(errno.EPERM if os.path.exists(f"/proc/{pid}") else errno.ESRCH, name)


def answer(listener: int, writable: list[str]) -> None:
    """Serves one waiting call. `writable` holds real paths."""
    request = bytearray(_REQUEST.size)
    try:
        fcntl.ioctl(listener, _RECEIVE, request)
    except OSError:
        return  # The caller was interrupted or has died.
    identifier, pid, _, number, _, _, *arguments = _REQUEST.unpack(request)
    name = _NAMES[number]
    error = flags = 0
    try:
        if name in FILE_CALLS:
            _change_file(pid, name, arguments, writable)
        else:
            _check_process(name, _int(arguments[0]))
            flags = _CONTINUE
    except OSError as failure:
        error = failure.errno or errno.EPERM
    except (struct.error, OverflowError):
        error = errno.EINVAL
    with contextlib.suppress(OSError):
        fcntl.ioctl(listener, _SEND, struct.pack("QqiI", identifier, 0, -error, flags))
