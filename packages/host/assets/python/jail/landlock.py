"""The file rules of the `landlock` level."""

from __future__ import annotations

import functools
import os
import stat
import struct

from . import kernel, system
from .policy import Policy

# The first versions of the interface that can deny truncation, and signals to other processes.
TRUNCATE_ABI = 3
SCOPE_ABI = 6

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _TRUNCATE, _IOCTL_DEV = 1, 2, 4, 8, 1 << 14, 1 << 15
_MAKE_SOCKET = 1 << 9
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _IOCTL_DEV
_RIGHTS_IN_ABI = {1: 13, 2: 14, 3: 15, 4: 15}
_SCOPE_SOCKETS, _SCOPE_SIGNALS = 1, 2
_RULE_PATH_BENEATH = 1


@functools.lru_cache(maxsize=None)
def abi() -> int:
    """The version of the kernel's Landlock. Raises OSError where there is none."""
    return kernel.syscall("landlock_create_ruleset", None, 0, 1)


def _allow(ruleset: int, path: str, rights: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH)
    except OSError:
        return
    if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
        rights &= _FILE_RIGHTS
    kernel.syscall("landlock_add_rule", ruleset, _RULE_PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
    os.close(descriptor)


def close_abstract_sockets() -> None:
    """Keeps a child that shares the host's network from its desktop and message bus. Raises OSError before ABI 6."""
    attributes = struct.pack("3Q", 0, 0, _SCOPE_SOCKETS)
    ruleset = kernel.syscall("landlock_create_ruleset", attributes, len(attributes), 0)
    obey(ruleset)


def socket_rules(writable: list[str]) -> int:
    """Rules, for `obey`, under which Unix sockets can be made only beneath these folders."""
    attributes = struct.pack("Q", _MAKE_SOCKET)
    ruleset = kernel.syscall("landlock_create_ruleset", attributes, len(attributes), 0)
    for folder in filter(os.path.isdir, writable):
        _allow(ruleset, folder, _MAKE_SOCKET)
    return ruleset


def obey(ruleset: int) -> None:
    kernel.syscall("landlock_restrict_self", ruleset, 0)
    os.close(ruleset)


def _end_package_search(private: str) -> None:
    """Node reads the nearest package.json above a script, and newer releases throw if that one is denied."""
    folder = os.path.realpath(private)
    while folder != "/":
        folder = os.path.dirname(folder)
        if os.path.exists(f"{folder}/package.json"):
            with open(f"{private}/package.json", "wb") as file:
                file.write(b"{}")
            return


def restrict(policy: Policy, private: str) -> None:
    """Denies this process and its descendants every file that the policy does not grant."""
    _end_package_search(private)
    everything = (1 << _RIGHTS_IN_ABI.get(abi(), 16)) - 1
    attributes = struct.pack("3Q", everything, 0, _SCOPE_SOCKETS | _SCOPE_SIGNALS if abi() >= SCOPE_ABI else 0)
    ruleset = kernel.syscall("landlock_create_ruleset", attributes, len(attributes), 0)
    # Landlock itself keeps the environment, memory and descriptors of outside processes closed in /proc.
    for path in (*system.paths(), "/proc", *policy["toolchains"], *policy["readable"]):
        _allow(ruleset, path, _READ)
    for path in (*system.DEVICES, private, *policy["writable"]):
        _allow(ruleset, path, everything)
    obey(ruleset)
