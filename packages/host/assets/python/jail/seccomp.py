"""System call filters, for what namespaces and Landlock leave open."""

from __future__ import annotations

import ctypes
import errno
import functools
import os
import socket
import struct
from typing import NamedTuple

from . import addresses, broker, kernel, landlock, metadata, paths, shared_memory, sockets
from .syscalls import AUDIT_ARCH, NUMBERS

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x45, 0x06
_ALLOW, _ASK, _ERRNO = 0x7FFF0000, 0x7FC00000, 0x50000
_DENY, _ABSENT = _ERRNO | errno.EPERM, _ERRNO | errno.ENOSYS
_X32_CALLS = 0x40000000
_SET_MODE_FILTER, _SPEC_ALLOW, _NEW_LISTENER, _WAIT_KILLABLE = 1, 4, 8, 32

_AF_NETLINK = 16
_MSG_FASTOPEN = 0x20000000
_SOCKET_TYPE = 0xF
# By level: options that send packets to other hosts without a `connect`, as source routes and multicast groups do.
_DENIED_OPTIONS = {
    socket.IPPROTO_IP: (4, 35, 39, 42, 46),
    socket.IPPROTO_IPV6: (5, 6, 20, 27, 42, 46, 57),
    socket.IPPROTO_TCP: (30,),
}
_F_SETOWN, _F_SETOWN_EX = 8, 15
# TIOCSTI, FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR, FS_IOC_SETVERSION, FS_IOC_ENABLE_VERITY, FIOSETOWN and SIOCSPGRP.
_DENIED_IOCTLS = (0x5412, 0x40086602, 0x401C5820, 0x40087602, 0x40806685, 0x8901, 0x8902)

_KERNEL_STATE = "add_key request_key keyctl bpf perf_event_open userfaultfd syslog"
_SHARED_IPC = "semget semop semtimedop semctl msgget msgsnd msgrcv msgctl mq_open mq_unlink"
_ATTRIBUTES = "setxattr lsetxattr fsetxattr setxattrat removexattr lremovexattr fremovexattr removexattrat file_setattr"


class Asks(NamedTuple):
    """Which calls go to the supervisor."""

    sockets: bool = False
    """To be carried out there."""
    connections: bool = False
    writes: bool = False
    looks: bool = False


def _op(code: int, value: int, if_true: int = 0, if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, if_true, if_false, value)


def _always(action: int) -> bytes:
    return _op(_RETURN, action)


def _match(argument: int, values: tuple[int, ...], then: int, mask: int = 0xFFFFFFFF) -> bytes:
    """Returns `then` if the argument's low word, masked, is one of `values`, and goes on otherwise."""
    tests = b"".join(_op(_IF_EQUAL, value, 0, 1) + _always(then) for value in values)
    return _op(_LOAD, 16 + 8 * argument) + _op(_AND, mask) + tests


def _if_any(argument: int, bits: int, then: int) -> bytes:
    return _op(_LOAD, 16 + 8 * argument) + _op(_IF_ANY, bits, 0, 1) + _always(then)


def _within(argument: int, value: int, rule: bytes, mask: int = 0xFFFFFFFF) -> bytes:
    """Applies a rule only if the argument's low word, masked, is `value`."""
    return _op(_LOAD, 16 + 8 * argument) + _op(_AND, mask) + _op(_IF_EQUAL, value, 0, len(rule) // 8) + rule


def _assemble(rules: dict[str, bytes]) -> bytes:
    """A call that reaches the end of its rule, or has none, is allowed."""
    program = _op(_LOAD, 4) + _op(_IF_EQUAL, AUDIT_ARCH, 1, 0) + _always(_ABSENT)
    program += _op(_LOAD, 0) + _op(_IF_AT_LEAST, _X32_CALLS, 0, 1) + _always(_ABSENT)
    for name, rule in rules.items():
        if name in NUMBERS:
            body = rule if len(rule) == 8 else rule + _always(_ALLOW)
            program += _op(_IF_EQUAL, NUMBERS[name], 0, len(body) // 8) + body
    return program + _always(_ALLOW)


def _common_rules() -> dict[str, bytes]:
    no_user_namespace = _match(0, (kernel.CLONE_NEWUSER,), _DENY, kernel.CLONE_NEWUSER)
    return {
        **dict.fromkeys(_KERNEL_STATE.split(), _always(_DENY)),
        "clone": no_user_namespace,
        "unshare": no_user_namespace,
        # A filter cannot see what these two are asked to do. Their users fall back to older calls.
        "clone3": _always(_ABSENT),
        "io_uring_setup": _always(_ABSENT),
    }


def _asking_rules(asks: Asks) -> dict[str, bytes]:
    rules: dict[str, bytes] = {}
    if asks.connections:
        rules.update(connect=_always(_ASK), listen=_always(_ASK), sendto=_if_any(5, 0xFFFFFFFF, _ASK))
    if asks.sockets:
        rules.update(dict.fromkeys(sockets.CALLS, _always(_ASK)))
    if asks.writes:
        rules.update(dict.fromkeys((*paths.CHANGES, "openat2"), _always(_ASK)))
        rules.update(open=_if_any(1, paths.WRITE_FLAGS, _ASK), openat=_if_any(2, paths.WRITE_FLAGS, _ASK))
    if asks.looks:
        rules.update(dict.fromkeys((*paths.OPENS, *paths.LOOKS), _always(_ASK)))
    return rules


def _socket_rule(network: bool, brokered: bool) -> bytes:
    """The sockets that a tree may make at `landlock`."""
    rule = _match(0, (*addresses.INTERNET, _AF_NETLINK), _ALLOW) if network else b""
    if brokered:
        rule += _within(0, socket.AF_UNIX, _match(1, (socket.SOCK_STREAM, socket.SOCK_SEQPACKET), _ALLOW, _SOCKET_TYPE))
    if brokered and not network:
        tcp = _within(1, socket.SOCK_STREAM, _match(2, (0, socket.IPPROTO_TCP), _ALLOW), _SOCKET_TYPE)
        udp = _within(1, socket.SOCK_DGRAM, _match(2, (0, socket.IPPROTO_UDP), _ASK), _SOCKET_TYPE)
        rule += b"".join(_within(0, family, tcp + udp) for family in addresses.INTERNET)
        # This one lists the machine's addresses, as /proc does.
        rule += _within(0, _AF_NETLINK, _match(2, (0,), _ALLOW))
    return rule + _always(_DENY)


def _close_ways_round_connect(rules: dict[str, bytes]) -> None:
    for name, flags_at in (("sendto", 3), ("sendmsg", 2), ("sendmmsg", 3)):
        rules[name] = _if_any(flags_at, _MSG_FASTOPEN, _ERRNO | errno.EOPNOTSUPP) + rules.get(name, b"")
    rules["setsockopt"] = b"".join(
        _within(1, level, _match(2, options, _ERRNO | errno.ENOPROTOOPT)) for level, options in _DENIED_OPTIONS.items()
    )


@functools.lru_cache(maxsize=None)
def for_namespaces(asks: Asks) -> bytes:
    # Other families, such as vsock, ignore the network namespace.
    families = (socket.AF_UNIX, socket.AF_INET, socket.AF_INET6, _AF_NETLINK)
    return _assemble({**_common_rules(), **_asking_rules(asks), "socket": _match(0, families, _ALLOW) + _always(_DENY)})


@functools.lru_cache(maxsize=None)
def for_landlock(network: bool, asks: Asks | None) -> bytes:
    """Without `asks`, no supervisor listens, and what it would have judged is denied."""
    ask = _DENY if asks is None else _ASK
    brokered = asks is not None and asks.sockets
    rules = {
        **_common_rules(),
        **dict.fromkeys(_SHARED_IPC.split(), _always(_DENY)),
        **dict.fromkeys(_ATTRIBUTES.split(), _always(_ERRNO | errno.EOPNOTSUPP)),
        **dict.fromkeys((*metadata.CALLS, *shared_memory.SEGMENT_CALLS), _always(ask)),
        **dict.fromkeys(broker.TUNING_CALLS, _match(0, (0,), _ALLOW) + _always(ask)),
        "socket": _socket_rule(network, brokered),
        # One end of a datagram pair can send to any named socket.
        "socketpair": _match(1, (socket.SOCK_STREAM, socket.SOCK_SEQPACKET), _ALLOW, _SOCKET_TYPE) + _always(_DENY),
        "ioctl": _match(1, _DENIED_IOCTLS, _DENY),
        "ioprio_set": _always(_DENY),
        "setpriority": _match(0, (os.PRIO_USER,), _DENY) + _match(1, (0,), _ALLOW) + _always(_DENY),
    }
    if asks is not None:
        rules.update(_asking_rules(asks))
        # These are what `shm_open` and `sem_open` do in /dev/shm. Even to read, they ask not to follow a link.
        rules.update(dict.fromkeys(("link", "linkat", "unlink", "unlinkat"), _always(_ASK)))
        for name, flags_at in () if asks.looks else (("open", 1), ("openat", 2)):
            reading = _match(flags_at, (os.O_NOFOLLOW,), _ASK, os.O_NOFOLLOW | os.O_DIRECTORY | os.O_PATH)
            rules[name] = rules.get(name, b"") + _if_any(flags_at, os.O_RDWR, _ASK) + reading
    if brokered and not network:
        _close_ways_round_connect(rules)
    if landlock.abi() < landlock.TRUNCATE_ABI:
        # Opening to read with O_TRUNC empties a file too.
        mask = os.O_TRUNC | os.O_WRONLY | os.O_RDWR
        rules["open"] = _match(1, (os.O_TRUNC, mask), _DENY, mask) + rules.get("open", b"")
        rules["openat"] = _match(2, (os.O_TRUNC, mask), _DENY, mask) + rules.get("openat", b"")
        rules["openat2"] = _always(_ABSENT)
    else:
        del rules["truncate"]
    if landlock.abi() < landlock.SCOPE_ABI:
        rules.update(dict.fromkeys(broker.SIGNAL_CALLS, _always(ask)))
        rules["pidfd_send_signal"] = _always(_ABSENT)
        rules["fcntl"] = _match(1, (_F_SETOWN, _F_SETOWN_EX), _DENY)
    return _assemble(rules)


def install(program: bytes, listen: bool = False) -> int:
    """Filters this process and its descendants. With `listen`, returns the descriptor that gets their questions."""
    address = ctypes.cast(ctypes.c_char_p(program), ctypes.c_void_p).value
    header = struct.pack("HP", len(program) // 8, address)
    flags = _SPEC_ALLOW
    if listen:
        # Otherwise a signal would restart a call that the supervisor has already carried out.
        flags |= _NEW_LISTENER | (_WAIT_KILLABLE if kernel.at_least(5, 19) else 0)
    return kernel.syscall("seccomp", _SET_MODE_FILTER, flags, header)
