"""Socket addresses as the kernel writes them, and the table of TCP listeners."""

from __future__ import annotations

import contextlib
import ctypes
import errno
import os
import select
import socket
import struct
import sys
from typing import Iterator, NamedTuple

from . import kernel
from .calls import Call, refusal
from .loop import PAUSE, Task, Wait

INTERNET = (socket.AF_INET, socket.AF_INET6)
IPV4, IPV6 = "127.0.0.1", "::1"
ANY_IPV4, ANY_IPV6 = "0.0.0.0", "::"

_MAPPED = bytes(10) + b"\xff\xff"
_MAX_BYTES = 128
_LISTENING = b"0A"


class Address(NamedTuple):
    host: str
    """An IPv4 address has its own form here, even on an IPv6 socket."""
    port: int

    @property
    def is_ipv6(self) -> bool:
        return ":" in self.host

    @property
    def is_loopback(self) -> bool:
        return self.host == IPV6 or self.host.startswith("127.")

    @property
    def is_wildcard(self) -> bool:
        return self.host in (ANY_IPV4, ANY_IPV6)

    def dialled(self) -> Address:
        """Where a connection to it goes."""
        return Address(IPV6 if self.is_ipv6 else IPV4, self.port) if self.is_wildcard else self

    def packed(self, family: int) -> bytes:
        start = struct.pack("H", family) + struct.pack("!H", self.port)
        if family == socket.AF_INET:
            return start + socket.inet_pton(family, self.host) + bytes(8)
        host = self.host if self.is_ipv6 else f"::ffff:{self.host}"
        return start + bytes(4) + socket.inet_pton(family, host) + bytes(4)


def given(call: Call, index: int = 1) -> bytes:
    """The address that an argument points to. Its size is the next argument."""
    size = call.integer(index + 1)
    if not 2 <= size <= _MAX_BYTES:
        raise refusal(errno.EINVAL)
    return call.read(index, size)


def family_of(raw: bytes) -> int:
    return int.from_bytes(raw[:2], sys.byteorder)


def _host(packed: bytes) -> str:
    if packed.startswith(_MAPPED):
        packed = packed[len(_MAPPED) :]
    return socket.inet_ntop(socket.AF_INET if len(packed) == 4 else socket.AF_INET6, packed)


def internet(raw: bytes) -> Address:
    return Address(_host(raw[4:8] if family_of(raw) == socket.AF_INET else raw[8:24]), int.from_bytes(raw[2:4], "big"))


def unix_path(raw: bytes) -> str:
    """Empty for an abstract socket."""
    return os.fsdecode(raw[2:].partition(b"\0")[0])


def name(handle: socket.socket, function: str = "getsockname") -> bytes:
    raw, size = ctypes.create_string_buffer(_MAX_BYTES), ctypes.c_int(_MAX_BYTES)
    kernel.call(function, handle.fileno(), ctypes.addressof(raw), ctypes.addressof(size))
    return raw.raw[: size.value]


def bind(handle: socket.socket, raw: bytes) -> None:
    kernel.call("bind", handle.fileno(), raw, len(raw))


def connect(handle: socket.socket, raw: bytes, wait: bool) -> Task[None]:
    """Never blocks the supervisor. Without `wait`, it fails as it does on a socket that does not block."""
    descriptor = handle.fileno()
    blocking = os.get_blocking(descriptor)
    while True:
        os.set_blocking(descriptor, False)
        try:
            kernel.call("connect", descriptor, raw, len(raw))
            return
        except BlockingIOError as error:
            if not wait:
                raise
            # A Unix socket gives no sign when its listener has room again.
            pending = PAUSE if error.errno == errno.EAGAIN else Wait(descriptor, select.POLLOUT)
        finally:
            os.set_blocking(descriptor, blocking)
        yield pending


def inode(handle: socket.socket) -> int:
    return os.fstat(handle.fileno()).st_ino


def listeners(ipv6: bool) -> Iterator[tuple[int, int]]:
    """The port and inode of each. They come first in the table, and small reads spare the kernel the rest."""
    with contextlib.suppress(FileNotFoundError), open(f"/proc/self/net/tcp{'6' * ipv6}", "rb", buffering=128) as table:
        table.readline()
        for line in table:
            fields = line.split()
            if fields[3] != _LISTENING:
                return
            yield int(fields[1].partition(b":")[2], 16), int(fields[9])
