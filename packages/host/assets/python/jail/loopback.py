"""A loopback of the tree's own, where it shares the machine's network.

Each of its listeners is really on a free port of the machine's loopback. This keeps the address that each asked for.
"""

from __future__ import annotations

import contextlib
import errno
import socket
from typing import NamedTuple

from . import addresses
from .addresses import ANY_IPV4, ANY_IPV6, IPV4, Address
from .calls import refusal

# How many clients to remember. Nothing tells us when one is closed.
_MOST = 20_000


class _Binding(NamedTuple):
    asked: Address
    real: Address
    ipv6: bool
    """The socket's family."""

    def covers(self, address: Address) -> bool:
        if self.asked.host == ANY_IPV6:
            return address.is_ipv6 or not self.real.is_ipv6 or self.real.is_wildcard
        return self.asked.host == address.host or (self.asked.host == ANY_IPV4 and not address.is_ipv6)

    def overlaps(self, other: _Binding) -> bool:
        return self.covers(other.asked) or other.covers(self.asked)


def _is_dual(handle: socket.socket) -> bool:
    return handle.family == socket.AF_INET6 and not handle.getsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY)


def _on_loopback(handle: socket.socket, asked: Address) -> Address:
    """One socket cannot be on both loopback addresses. An IPv6 client can be led to this one, but not the reverse."""
    return Address(IPV4, asked.port) if asked.host == ANY_IPV6 and _is_dual(handle) else asked.dialled()


class Loopback:
    def __init__(self) -> None:
        # By the socket's inode.
        self._bindings: dict[int, _Binding] = {}
        self._dialled: dict[int, Address] = {}
        self._asked_ports: dict[Address, int] = {}
        # The inodes that have listened, by the port that they asked for.
        self._listeners: dict[int, list[int]] = {}

    def _listening(self, port: int) -> list[_Binding]:
        """Asks the kernel, because the real port of a closed listener may since have gone to a stranger."""
        alive = [
            inode
            for inode in self._listeners.pop(port, [])
            if (self._bindings[inode].real.port, inode) in addresses.listeners(self._bindings[inode].ipv6)
        ]
        if alive:
            self._listeners[port] = alive
        return [self._bindings[inode] for inode in alive]

    def find(self, address: Address) -> Address | None:
        """Where the tree's listener for a loopback address really is."""
        found = [binding for binding in self._listening(address.port) if binding.covers(address)]
        best = min(found, key=lambda binding: binding.asked.is_wildcard, default=None)
        return best and (address if best.real.is_wildcard else best.real)

    def adopt(self, handle: socket.socket, asked: Address | None = None) -> None:
        """Has a bound socket stand for an address, by default its own."""
        real = addresses.internet(addresses.name(handle))
        asked = Address(asked.host, asked.port or real.port) if asked else real
        self._bindings[addresses.inode(handle)] = _Binding(asked, real, handle.family == socket.AF_INET6)
        self._asked_ports[real] = asked.port

    def bind(self, handle: socket.socket, asked: Address) -> None:
        if not (asked.is_loopback or asked.is_wildcard):
            raise refusal(errno.EADDRNOTAVAIL)
        wanted = _Binding(asked, _on_loopback(handle, asked), handle.family == socket.AF_INET6)
        rivals = self._listening(asked.port) if handle.type == socket.SOCK_STREAM else []
        rival = next((each for each in rivals if each.overlaps(wanted)), None)
        if rival is not None and rival.real.host != wanted.real.host:
            raise refusal(errno.EADDRINUSE)
        # On a rival's real port, the kernel says whether the two may share it.
        addresses.bind(handle, Address(wanted.real.host, rival.real.port if rival else 0).packed(handle.family))
        self.adopt(handle, asked)

    def listen(self, handle: socket.socket, backlog: int, confined: bool) -> None:
        """Left to itself, a socket that is not bound listens on every address of the machine."""
        inode = addresses.inode(handle)
        if confined and inode not in self._bindings:
            self.bind(handle, Address(ANY_IPV6 if handle.family == socket.AF_INET6 else ANY_IPV4, 0))
        handle.listen(backlog)
        self.adopt(handle, self._bindings[inode].asked if inode in self._bindings else None)
        binding = self._bindings[inode]
        if confined and not binding.real.is_loopback:
            handle.shutdown(socket.SHUT_RDWR)
            raise refusal(errno.EADDRNOTAVAIL)
        known = self._listeners.setdefault(binding.asked.port, [])
        if inode not in known:
            known.append(inode)

    def lead(self, handle: socket.socket, asked: Address, real: Address) -> bytes:
        """The address to connect a client to, which will go on seeing the one that it asked for."""
        if asked.is_ipv6 and not real.is_ipv6:
            with contextlib.suppress(OSError):
                handle.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
        if len(self._dialled) >= _MOST:
            del self._dialled[next(iter(self._dialled))]
        self._dialled[addresses.inode(handle)] = asked
        return real.packed(handle.family)

    def apparent(self, handle: socket.socket, real: Address, peer: bool) -> Address:
        """What the tree is told of a socket's address, or its peer's."""
        inode = addresses.inode(handle)
        if peer:
            return self._dialled.get(inode, real)
        if inode in self._bindings and not (inode in self._dialled and self._bindings[inode].asked.is_wildcard):
            return self._bindings[inode].asked if self._bindings[inode].asked.port else real
        return real if inode in self._dialled else Address(real.host, self._asked_ports.get(real, real.port))
