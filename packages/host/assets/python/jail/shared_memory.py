"""Shared memory of the tree's own at `landlock`, where /dev/shm and System V's segments are the whole machine's."""

from __future__ import annotations

import contextlib
import errno
import functools
import os

from . import kernel, paths
from .calls import Call, refusal

FOLDER = "/dev/shm"
SEGMENT_CALLS = ("shmget", "shmat", "shmctl")

_IPC_PRIVATE, _IPC_CREAT, _IPC_EXCL = 0, 0o1000, 0o2000
_IPC_RMID, _IPC_SET, _IPC_STAT = 0, 1, 2
# The machine allows 4,096 in all.
_MOST_SEGMENTS = 256


def _name(path: str) -> str | None:
    folder, name = os.path.split(path)
    return name if folder == FOLDER and name not in ("", ".", "..") else None


class Files:
    """Does in a private folder what `shm_open` and `sem_open` would do in /dev/shm."""

    def __init__(self, private: str) -> None:
        self._path = f"{private}/shm"

    @functools.cached_property
    def _folder(self) -> int:
        os.mkdir(self._path)
        # The child could put a link in its place.
        return os.open(self._path, os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW)

    def carry_out(self, call: Call, path: str) -> int | None:
        """None for a call that is not ours to do."""
        name = _name(path)
        if name is None:
            return None
        if call.name in ("open", "openat"):
            flags = paths.open_flags(call)
            descriptor = os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600, dir_fd=self._folder)
            try:
                os.set_blocking(descriptor, not flags & os.O_NONBLOCK)
                return call.give(descriptor, bool(flags & os.O_CLOEXEC))
            finally:
                os.close(descriptor)
        if call.name in ("unlink", "unlinkat"):
            os.unlink(name, dir_fd=self._folder)
            return 0
        if call.name in ("link", "linkat") and (source := _name(call.text(0 if call.name == "link" else 1))):
            os.link(source, name, src_dir_fd=self._folder, dst_dir_fd=self._folder, follow_symlinks=False)
            return 0
        return None


class Segments:
    """Each is made without a key, so that no other program finds it or is found."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._by_key: dict[int, int] = {}
        self._sizes: dict[int, int] = {}
        # A removed segment can still be attached for as long as one process has it.
        self._made: set[int] = set()

    def carry_out(self, call: Call) -> int | None:
        if call.name == "shmget":
            return self._get(call.integer(0), call.arguments[1], call.integer(2))
        segment = call.integer(0)
        command = call.integer(1) if call.name == "shmctl" else _IPC_STAT
        if segment not in self._made or command not in (_IPC_RMID, _IPC_SET, _IPC_STAT):
            raise refusal(errno.EINVAL)
        if command != _IPC_RMID:
            # What was checked is in registers, which the caller cannot change.
            return None
        self._sizes.pop(segment, None)
        self._by_key = {key: each for key, each in self._by_key.items() if each != segment}
        return kernel.call("shmctl", segment, _IPC_RMID, None)

    def _get(self, key: int, size: int, flags: int) -> int:
        if key in self._by_key:
            if flags & _IPC_CREAT and flags & _IPC_EXCL:
                raise refusal(errno.EEXIST)
            if size > self._sizes[self._by_key[key]]:
                raise refusal(errno.EINVAL)
            return self._by_key[key]
        if key != _IPC_PRIVATE and not flags & _IPC_CREAT:
            raise refusal(errno.ENOENT)
        if len(self._sizes) >= _MOST_SEGMENTS or size + sum(self._sizes.values()) > self._most_bytes:
            raise refusal(errno.ENOSPC)
        segment = kernel.call("shmget", _IPC_PRIVATE, size, _IPC_CREAT | flags & 0o700)
        self._sizes[segment] = size
        self._made.add(segment)
        if key != _IPC_PRIVATE:
            self._by_key[key] = segment
        return segment

    def remove(self) -> None:
        for segment in self._sizes:
            with contextlib.suppress(OSError):
                kernel.call("shmctl", segment, _IPC_RMID, None)
