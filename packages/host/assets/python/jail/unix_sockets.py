"""Unix sockets at `landlock`, whose rules do not cover connecting to one. The tree may use only its own."""

from __future__ import annotations

import errno
import os
import socket
import struct

from . import addresses, landlock
from .calls import Call, refusal
from .loop import Task
from .policy import beneath

_FAMILY = struct.pack("H", socket.AF_UNIX)


class UnixSockets:
    def __init__(self, writable: list[str]) -> None:
        self._writable = writable
        # Made before the child runs, since it could put a link in a folder's place.
        self._rules = landlock.socket_rules(writable)
        # Abstract names are the whole machine's, so each of the tree's stands for a random one.
        self._real: dict[bytes, bytes] = {}
        self._asked: dict[bytes, bytes] = {}

    def bind(self, call: Call, handle: socket.socket, raw: bytes) -> None:
        if addresses.unix_path(raw):
            self._bind_path(call, handle, raw)
            return
        real = self._real.get(raw) or _FAMILY + b"\0" + os.urandom(16).hex().encode()
        addresses.bind(handle, real)
        asked = raw if raw != _FAMILY else real
        self._real[asked], self._asked[real] = real, asked

    def _bind_path(self, call: Call, handle: socket.socket, raw: bytes) -> None:
        """A socket keeps its path as it was given, so a process under Landlock's rules binds that very path."""
        # A search for a free name may try thousands, and a fork takes far longer than a look.
        if os.path.lexists(os.path.join(call.folder(), addresses.unix_path(raw))):
            raise refusal(errno.EADDRINUSE)
        pid = os.fork()
        if pid == 0:
            code = errno.EPERM
            try:
                os.chdir(call.folder())
                os.umask(int(call.status(b"Umask"), 8))
                landlock.obey(self._rules)
                addresses.bind(handle, raw)
                code = 0
            except OSError as error:
                code = error.errno or code
            finally:
                os._exit(code)
        if status := os.waitpid(pid, 0)[1]:
            raise refusal(os.WEXITSTATUS(status) or errno.EPERM)

    def connect(self, call: Call, handle: socket.socket, raw: bytes, wait: bool) -> Task[None]:
        path = addresses.unix_path(raw)
        if not path:
            if raw not in self._real:
                raise refusal(errno.ECONNREFUSED)
            yield from addresses.connect(handle, self._real[raw], wait)
            return
        target = os.open(os.path.join(call.folder(), path), os.O_PATH)
        try:
            held = f"/proc/self/fd/{target}"
            if not beneath(os.readlink(held), self._writable):
                raise refusal(errno.EACCES)
            yield from addresses.connect(handle, _FAMILY + held.encode(), wait)
        finally:
            os.close(target)

    def apparent(self, real: bytes) -> bytes:
        return self._asked.get(real, real)
