"""Carries out the socket calls of a tree that shares the machine's network.

Each is done here, on the caller's own socket and with a copy of the address. Letting the caller go on after a check
would let it swap either.
"""

from __future__ import annotations

import errno
import os
import socket
import struct

from . import addresses
from .addresses import INTERNET
from .calls import Call, refusal
from .loop import Task
from .loopback import Loopback
from .policy import Policy
from .unix_sockets import UnixSockets
from .witness import Witness

CALLS = ("bind", "listen", "connect", "getsockname", "getpeername")


def mute_datagrams(call: Call) -> int:
    """Makes a UDP socket that cannot send, since no filter can see where `sendmsg` is sending to.

    Programs open one to learn of their addresses, and its `connect` shows that they want a name looked up.
    """
    with socket.socket(call.integer(0), socket.SOCK_DGRAM) as handle:
        try:
            handle.shutdown(socket.SHUT_WR)
        except OSError as error:
            # It takes effect all the same.
            if error.errno != errno.ENOTCONN:
                raise
        os.set_blocking(handle.fileno(), not call.integer(1) & socket.SOCK_NONBLOCK)
        return call.give(handle.fileno(), bool(call.integer(1) & socket.SOCK_CLOEXEC))


class Sockets:
    def __init__(self, policy: Policy, loopback: Loopback, writable: list[str], witness: Witness) -> None:
        self._confined = not policy["network"]
        self._is_service = policy["serves"] is not None
        self._loopback = loopback
        self._unix = UnixSockets(writable) if policy["level"] == "landlock" else None
        self._witness = witness

    def carry_out(self, call: Call) -> Task[int | None]:
        with call.take_socket() as handle:
            if handle.family not in INTERNET and self._unix is None:
                # At `namespaces` there is nothing to guard, and the tree sees only its own Unix sockets.
                if call.name == "connect":
                    self._witness.connecting(call, addresses.given(call))
                return None
            if call.name == "connect":
                yield from self._connect(call, handle, addresses.given(call))
            elif call.name == "bind":
                self._bind(call, handle, addresses.given(call))
            elif call.name != "listen":
                return self._tell_name(call, handle)
            elif handle.family in INTERNET:
                self._loopback.listen(handle, call.integer(1), self._confined)
            else:
                handle.listen(call.integer(1))
            return 0

    def _bind(self, call: Call, handle: socket.socket, raw: bytes) -> None:
        if handle.family == socket.AF_UNIX and self._unix is not None:
            self._unix.bind(call, handle, raw)
        elif handle.family in INTERNET and self._is_private(handle, raw):
            self._loopback.bind(handle, addresses.internet(raw))
        else:
            addresses.bind(handle, raw)

    def _is_private(self, handle: socket.socket, raw: bytes) -> bool:
        """With the network, only a service's fixed ports are kept from the machine's."""
        if not (self._confined or self._is_service):
            return False
        if addresses.family_of(raw) != handle.family:
            raise refusal(errno.EAFNOSUPPORT)
        asked = addresses.internet(raw)
        fixed = asked.port != 0 and (asked.is_loopback or asked.is_wildcard)
        return self._confined or (fixed and handle.type == socket.SOCK_STREAM)

    def _connect(self, call: Call, handle: socket.socket, raw: bytes) -> Task[None]:
        wait = os.get_blocking(handle.fileno())
        if handle.family == socket.AF_UNIX and self._unix is not None:
            self._witness.connecting(call, raw)
            yield from self._unix.connect(call, handle, raw, wait)
            return
        # An address of no family undoes a connection.
        if handle.family in INTERNET and addresses.family_of(raw) != socket.AF_UNSPEC:
            raw = self._route(handle, raw)
        yield from addresses.connect(handle, raw, wait)

    def _route(self, handle: socket.socket, raw: bytes) -> bytes:
        if addresses.family_of(raw) not in INTERNET:
            raise refusal(errno.EAFNOSUPPORT)
        asked = addresses.internet(raw).dialled()
        stream = handle.type == socket.SOCK_STREAM
        real = self._loopback.find(asked) if stream and asked.is_loopback else None
        self._witness.dialled("tcp" if stream else "udp", asked, own=real is not None)
        if real is not None:
            return self._loopback.lead(handle, asked, real)
        if self._confined and (stream or not asked.is_loopback):
            raise refusal(errno.ECONNREFUSED if asked.is_loopback else errno.ENETUNREACH)
        return raw

    def _tell_name(self, call: Call, handle: socket.socket) -> int | None:
        real = told = addresses.name(handle, call.name)
        if handle.family in INTERNET:
            address = addresses.internet(real)
            apparent = self._loopback.apparent(handle, address, peer=call.name == "getpeername")
            told = real if apparent == address else apparent.packed(handle.family)
        elif self._unix is not None:
            told = self._unix.apparent(real)
        if told == real:
            return None
        (room,) = struct.unpack("I", call.read(2, 4))
        call.write(1, told[:room])
        call.write(2, struct.pack("I", len(told)))
        return 0
