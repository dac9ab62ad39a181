"""Carries TCP connections across the wall of a jail: in to the service that it holds, and out to what it is lent."""

from __future__ import annotations

import contextlib
import errno
import os
import select
import socket
import struct
import time
from typing import Callable, Sequence

from . import addresses, kernel, processes
from .addresses import ANY_IPV6, IPV4, IPV6, Address
from .calls import refusal
from .loop import PAUSE, Loop, Task, Wait
from .loopback import Loopback
from .policy import Policy, Served

_Dial = Callable[[], Task[socket.socket]]
_BACKLOG = 1024
_SETTLE_SECONDS = 2


def fork_outpost() -> tuple[int, socket.socket]:
    """Leaves a process on the machine's network, which makes a socket there for each byte that it is sent."""
    ours, theirs = socket.socketpair()
    pid = os.fork()
    if pid == 0:
        try:
            processes.close_all_but([theirs.fileno()])
            while family := theirs.recv(1):
                try:
                    with socket.socket(family[0]) as made:
                        kernel.send_descriptor(theirs, made.fileno())
                except OSError:
                    theirs.send(b".")
        finally:
            os._exit(0)
    theirs.close()
    return pid, ours


def _pump(source: socket.socket, target: socket.socket, running: list[socket.socket]) -> Task[None]:
    """Copies one way. The last of the two to end closes both sockets."""
    try:
        while True:
            yield Wait(source.fileno(), select.POLLIN)
            chunk = memoryview(source.recv(1 << 16))
            if not chunk:
                break
            while chunk:
                try:
                    chunk = chunk[target.send(chunk, socket.MSG_NOSIGNAL) :]
                except BlockingIOError:
                    yield Wait(target.fileno(), select.POLLOUT)
    finally:
        with contextlib.suppress(OSError):
            target.shutdown(socket.SHUT_WR)
        running.remove(source)
        if not running:
            source.close()
            target.close()


def _connected(handle: socket.socket, raw: bytes) -> Task[socket.socket]:
    try:
        yield from addresses.connect(handle, raw, wait=True)
        # Where nothing listens, the kernel may pick the same port for the client, which then reaches itself.
        if handle.family != socket.AF_UNIX and handle.getsockname() == handle.getpeername():
            raise refusal(errno.ECONNREFUSED)
    except OSError:
        handle.close()
        raise
    return handle


def _first_open(places: Sequence[Address | None], make: Callable[[int], socket.socket]) -> Task[socket.socket]:
    for place in filter(None, places):
        family = socket.AF_INET6 if place.is_ipv6 else socket.AF_INET
        with contextlib.suppress(OSError):
            return (yield from _connected(make(family), place.packed(family)))
    raise refusal(errno.ECONNREFUSED)


def _bound(served: Served) -> socket.socket:
    folder, name = os.path.split(served["socket"])
    handle = socket.socket(socket.AF_UNIX)
    # The whole path may be too long for an address.
    descriptor = os.open(folder, os.O_PATH)
    handle.bind(f"/proc/self/fd/{descriptor}/{name}")
    os.close(descriptor)
    return handle


class Relay:
    """Made while the supervisor still sees the machine's files."""

    def __init__(self, policy: Policy, outpost: socket.socket | None) -> None:
        self._policy = policy
        self._outpost = outpost
        self._entrance = policy["serves"] and _bound(policy["serves"])
        self._services = {each["port"]: os.open(each["socket"], os.O_PATH) for each in policy["services"]}

    def descriptors(self) -> list[int]:
        return [*self._services.values(), *(each.fileno() for each in (self._outpost, self._entrance) if each)]

    def open(self, loop: Loop, loopback: Loopback | None) -> None:
        """Call it before the child runs. Without `loopback`, the tree's addresses are real ones."""
        if self._entrance is not None and self._policy["serves"] is not None:
            loop.start(self._serve(loop, loopback, self._entrance, self._policy["serves"]["port"]))
        if self._policy["level"] == "process":
            return
        for port in {*self._services, *self._policy["ports"]}:
            for door in self._doors(port, loopback):
                loop.start(self._admit(loop, door, self._way_out(port)))

    def _doors(self, port: int, loopback: Loopback | None) -> list[socket.socket]:
        if loopback is not None:
            door = socket.socket()
            door.bind((IPV4, 0))
            loopback.adopt(door, Address(ANY_IPV6, port))
            loopback.listen(door, _BACKLOG, confined=True)
            return [door]
        doors = [socket.create_server((IPV4, port), backlog=_BACKLOG)]
        with contextlib.suppress(OSError):
            doors.append(socket.create_server((IPV6, port), family=socket.AF_INET6, backlog=_BACKLOG))
        return doors

    def _way_out(self, port: int) -> _Dial:
        if port not in self._services:
            return lambda: _first_open([Address(IPV4, port), Address(IPV6, port)], self._machine_socket)
        raw = struct.pack("H", socket.AF_UNIX) + f"/proc/self/fd/{self._services[port]}".encode()
        return lambda: _connected(socket.socket(socket.AF_UNIX), raw)

    def _machine_socket(self, family: int) -> socket.socket:
        if self._outpost is None:
            return socket.socket(family)
        self._outpost.send(bytes([family]))
        descriptor = kernel.receive_descriptor(self._outpost)[1]
        if descriptor is None:
            raise refusal(errno.EAFNOSUPPORT)
        return socket.socket(fileno=descriptor)

    def _serve(self, loop: Loop, loopback: Loopback | None, entrance: socket.socket, port: int) -> Task[None]:
        def dial() -> Task[socket.socket]:
            places = [Address(IPV4, port), Address(IPV6, port)]
            return _first_open([loopback.find(each) for each in places] if loopback else places, socket.socket)

        while True:
            yield PAUSE
            with contextlib.suppress(OSError):
                (yield from dial()).close()
                break
        # A database opens its port a moment before it will answer, and is busy until then.
        tree, deadline = processes.Tree(), time.monotonic() + _SETTLE_SECONDS
        while any(process.busy for process in tree.scan()) and time.monotonic() < deadline:
            yield PAUSE
        entrance.listen(_BACKLOG)
        yield from self._admit(loop, entrance, dial)

    def _admit(self, loop: Loop, door: socket.socket, dial: _Dial) -> Task[None]:
        door.setblocking(False)
        while True:
            yield Wait(door.fileno(), select.POLLIN)
            try:
                loop.start(self._join(loop, door.accept()[0], dial))
            except OSError:
                yield PAUSE

    def _join(self, loop: Loop, client: socket.socket, dial: _Dial) -> Task[None]:
        try:
            server = yield from dial()
        except OSError:
            client.close()
            return
        running = [client, server]
        for handle in running:
            handle.setblocking(False)
            if handle.family != socket.AF_UNIX:
                handle.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        loop.start(_pump(client, server, running))
        loop.start(_pump(server, client, running))
