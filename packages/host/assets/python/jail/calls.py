"""A system call that the filter has stopped, and the ways into the process that waits for its answer."""

from __future__ import annotations

import contextlib
import ctypes
import errno
import fcntl
import functools
import os
import socket
import struct

from . import kernel
from .syscalls import NUMBERS

AT_FDCWD = -100

_NAMES = {number: name for name, number in NUMBERS.items()}
_RECEIVE, _SEND, _IS_WAITING, _ADD_DESCRIPTOR, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40082102, 0x40182103, 0x40082104
_REQUEST = struct.Struct("QIIiIQ6q")
_CONTINUE = _SAME_PROCESSOR = 1
_ONLY_ADMINISTRATORS = 2
_PATH_MAX = 4096


def refusal(number: int) -> OSError:
    return OSError(number, os.strerror(number))


def hasten(listener: int) -> None:
    """From Linux 6.6, a caller and its supervisor can take turns on one processor."""
    with contextlib.suppress(OSError):
        fcntl.ioctl(listener, _SET_FLAGS, _SAME_PROCESSOR)


def _copy_descriptor(pid: int, descriptor: int) -> int:
    process = kernel.syscall("pidfd_open", pid, 0)
    try:
        return kernel.syscall("pidfd_getfd", process, descriptor, 0)
    finally:
        os.close(process)


@functools.lru_cache(maxsize=None)
def can_take_sockets() -> bool:
    """Some containers forbid it, and so does Yama where only an administrator may trace a process."""
    with contextlib.suppress(OSError):
        if int(kernel.read("/proc/sys/kernel/yama/ptrace_scope")) >= _ONLY_ADMINISTRATORS:
            return False
    own = os.open("/", os.O_PATH)
    try:
        os.close(_copy_descriptor(os.getpid(), own))
    except OSError:
        return False
    finally:
        os.close(own)
    return True


class Call:
    """Raises OSError if the caller was interrupted or has died."""

    def __init__(self, listener: int) -> None:
        request = bytearray(_REQUEST.size)
        fcntl.ioctl(listener, _RECEIVE, request)
        fields: tuple[int, ...] = _REQUEST.unpack(request)
        self._listener = listener
        self._identifier = fields[0]
        self.pid = fields[1]
        self.name = _NAMES[fields[3]]
        self.arguments = fields[6:]

    def integer(self, index: int) -> int:
        """An argument that C declares as `int`."""
        return ctypes.c_int(self.arguments[index]).value

    def _ensure_waiting(self) -> None:
        """Otherwise its process number may have gone to another."""
        fcntl.ioctl(self._listener, _IS_WAITING, struct.pack("Q", self._identifier))

    def read(self, index: int, size: int) -> bytes:
        """Up to `size` bytes of what an argument points to. The caller can change them afterwards."""
        descriptor = os.open(f"/proc/{self.pid}/mem", os.O_RDONLY)
        try:
            return os.pread(descriptor, size, self.arguments[index])
        finally:
            os.close(descriptor)

    def write(self, index: int, data: bytes) -> None:
        ours = struct.pack("PN", ctypes.cast(ctypes.c_char_p(data), ctypes.c_void_p).value, len(data))
        theirs = struct.pack("qN", self.arguments[index], len(data))
        self._ensure_waiting()
        kernel.syscall("process_vm_writev", self.pid, ours, 1, theirs, 1, 0)

    def text(self, index: int) -> str:
        return os.fsdecode(self.read(index, _PATH_MAX).partition(b"\0")[0])

    def folder(self, descriptor: int = AT_FDCWD) -> str:
        """A link to what one of its descriptors is open on, or to its working folder."""
        return f"/proc/{self.pid}/cwd" if descriptor == AT_FDCWD else f"/proc/{self.pid}/fd/{descriptor}"

    def absolute(self, path: str, descriptor: int = AT_FDCWD) -> str:
        return path if path.startswith("/") else os.path.join(os.readlink(self.folder(descriptor)), path)

    def status(self, field: bytes) -> bytes:
        return kernel.read(f"/proc/{self.pid}/status").partition(b"\n" + field + b":")[2].split(None, 1)[0]

    def take_socket(self) -> socket.socket:
        """The socket that is its first argument. Unlike the number, this cannot be swapped for another."""
        descriptor = _copy_descriptor(int(self.status(b"Tgid")), self.integer(0))
        try:
            self._ensure_waiting()
            return socket.socket(fileno=descriptor)
        except OSError:
            os.close(descriptor)
            raise

    def give(self, descriptor: int, close_on_exec: bool) -> int:
        """Returns the number that the caller's copy has."""
        request = struct.pack("Q4I", self._identifier, 0, descriptor, 0, os.O_CLOEXEC if close_on_exec else 0)
        return int(fcntl.ioctl(self._listener, _ADD_DESCRIPTOR, bytearray(request)))

    def _send(self, result: int, error: int, flags: int) -> None:
        with contextlib.suppress(OSError):
            fcntl.ioctl(self._listener, _SEND, struct.pack("QqiI", self._identifier, result, -error, flags))

    def answer(self, result: int | None) -> None:
        """With None, the kernel carries the call out, and reads its arguments afresh."""
        self._send(result or 0, 0, _CONTINUE if result is None else 0)

    def fail(self, error: Exception) -> None:
        self._send(0, (error.errno or errno.EPERM) if isinstance(error, OSError) else errno.EINVAL, 0)
