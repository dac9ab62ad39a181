"""The `namespaces` level: a private file system, process table, network and IPC."""

from __future__ import annotations

import contextlib
import fcntl
import os
import signal
import socket
import stat
import struct

from . import kernel, mounts, system
from .policy import Policy, beneath
from .view import View

HOME = "/run/coder/home"
TEMP = "/tmp"

_NEWNS, _NEWUTS, _NEWIPC, _NEWPID, _NEWNET = 0x20000, 0x4000000, 0x8000000, 0x20000000, 0x40000000
_MNT_DETACH = 2
_SIOCSIFFLAGS = 0x8914
_LOOPBACK_UP = struct.pack("16sH22x", b"lo", 1)
_RESERVED_PIDS = 300
_MAX_PIDS = 1 << 22

# A folder that every Linux has and nothing here needs, so trees can be built on it without leaving one behind.
_STAGE = "/dev/pts"
_OLD_ROOT = "/.old"
_DEV_LINKS = {
    "fd": "/proc/self/fd",
    "stdin": "/proc/self/fd/0",
    "stdout": "/proc/self/fd/1",
    "stderr": "/proc/self/fd/2",
    "ptmx": "pts/ptmx",
}

# The top-level folders that `prepare` has built under the stage.
_prepared: list[str] = []


def _map_identity(uid: int, gid: int, as_nobody: bool = False) -> None:
    """As nobody, the user has only another name, and still owns the same files."""
    kernel.write("/proc/self/setgroups", "deny")
    kernel.write("/proc/self/uid_map", f"{kernel.NOBODY if as_nobody else uid} {uid} 1")
    kernel.write("/proc/self/gid_map", f"{kernel.NOBODY if as_nobody else gid} {gid} 1")
    mounts.mount("", "/", "", mounts.REC | mounts.SLAVE)


def _show_system(root: str, done: list[str]) -> None:
    """Builds the system's folders under `root`, but for those in `done`."""
    prefixes = tuple(f"{top}/" for top in done)
    for path in (*system.paths(), *system.DEVICES):
        if path in done or path.startswith(prefixes):
            continue
        source = os.open(path, os.O_PATH)
        real = os.readlink(f"/proc/self/fd/{source}")
        if real != path and real.startswith("/usr/") and not real.startswith("/usr/etc/"):
            mounts.link(real, root + path)
        else:
            mounts.bind(source, root + path, writable=False)
        os.close(source)
    if "/dev" not in done:
        for name, destination in _DEV_LINKS.items():
            os.symlink(destination, f"{root}/dev/{name}")
        os.mkdir(f"{root}/dev/shm")
        os.mkdir(f"{root}/dev/pts")


def prepare() -> None:
    """Moves this process to namespaces of its own, where it sees what it saw, and builds the system's folders once."""
    if _prepared:
        return
    uid, gid = os.geteuid(), os.getegid()
    kernel.call("unshare", kernel.CLONE_NEWUSER | _NEWNS)
    _map_identity(uid, gid)
    mounts.mount("tmpfs", _STAGE, "tmpfs", mounts.NOSUID)
    _show_system(_STAGE, [])
    mounts.make_read_only(_STAGE)
    _prepared.extend(f"/{entry.name}" for entry in os.scandir(_STAGE) if not entry.is_symlink())


def fork(network: bool) -> int:
    """Forks the first process of new namespaces. Unsharing instead would cost one more fork of a large process."""
    flags = kernel.CLONE_NEWUSER | _NEWNS | _NEWPID | _NEWIPC | _NEWUTS | (0 if network else _NEWNET)
    return kernel.syscall("clone", flags | signal.SIGCHLD, 0, 0, 0, 0)


class _Source:
    """A path of the host, held open so that no later mount can hide it."""

    def __init__(self, path: str, writable: bool, scratch: str | None = None) -> None:
        self.path = path
        self.writable = writable
        self.descriptor = os.open(path, os.O_PATH)
        self.real = os.readlink(f"/proc/self/fd/{self.descriptor}")
        self.wants_overlay = scratch is not None
        is_folder = scratch is not None and stat.S_ISDIR(os.fstat(self.descriptor).st_mode)
        self.layers = mounts.layers(self.descriptor, scratch) if scratch and is_folder else None


def _existing(paths: list[str], writable: bool) -> list[_Source]:
    return [_Source(path, writable) for path in paths if os.path.exists(path)]


def _cap_pids(processes: int) -> None:
    """Stops a fork bomb of root's, which RLIMIT_NPROC lets through."""
    # Before Linux 6.14 this setting is the whole machine's.
    if kernel.at_least(6, 14):
        kernel.write("proc/sys/kernel/pid_max", str(min(_RESERVED_PIDS + 1 + processes, _MAX_PIDS)))


def _build_root(policy: Policy, reusable: list[str], is_root: bool) -> None:
    """Makes a new root, with the system in it, the working folder."""
    trees = {top: os.open(_STAGE + top, os.O_PATH) for top in reusable}
    size = f"size={policy['limits']['memoryBytes']}"
    mounts.mount("tmpfs", _STAGE, "tmpfs", mounts.NOSUID | mounts.NODEV, f"{size},mode=555")
    os.chdir(_STAGE)
    for top, tree in trees.items():
        # It is read-only already.
        mounts.bind(tree, _STAGE + top, writable=True)
    _show_system(_STAGE, reusable)

    mounts.mount("tmpfs", "dev/shm", "tmpfs", mounts.NOSUID | mounts.NODEV, size)
    mounts.mount("devpts", "dev/pts", "devpts", mounts.NOSUID | mounts.NOEXEC, "newinstance,ptmxmode=666,max=64")
    os.mkdir("." + TEMP, 0o1777)
    mounts.make_folder("." + os.path.dirname(HOME))
    os.mkdir("." + HOME, 0o700)

    os.mkdir("proc")
    mounts.mount("proc", "proc", "proc", mounts.NOSUID | mounts.NODEV | mounts.NOEXEC)
    if is_root:
        _cap_pids(policy["limits"]["processes"])
    if policy["serves"] and not policy["network"]:
        # A service may ask for a port that only root could have.
        with contextlib.suppress(OSError):
            kernel.write("proc/sys/net/ipv4/ip_unprivileged_port_start", "0")
    # Root needs no capability to write most of /proc/sys.
    mounts.make_read_only("proc")


def enter(policy: Policy, uid: int, gid: int) -> View:
    """Furnishes the namespaces that `fork` made, and leaves the host's file system. Leaves descriptors open."""
    _map_identity(uid, gid, as_nobody=uid == 0 and policy["serves"] is not None)
    umask = os.umask(0)
    if not policy["network"]:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
            fcntl.ioctl(handle, _SIOCSIFFLAGS, _LOOPBACK_UP)

    shown = system.paths()
    prefixes = tuple(f"{path}/" for path in shown)
    granted = _existing(policy["readable"], False) + _existing(policy["writable"], True)
    granted.sort(key=lambda source: len(source.real))
    sources = _existing(policy["toolchains"], False) + granted
    moved = [(_Source(each["source"], each["writable"], each["scratch"]), each["target"]) for each in policy["mounts"]]

    # A prepared folder is shared and read-only, so it cannot take a new mount point.
    places = [policy["cwd"], *(target for _, target in moved)]
    places += [path for source in sources for path in (source.path, source.real)]
    tops = {"/" + path.split("/")[1] for path in places if not f"{path}/".startswith(prefixes)}
    _build_root(policy, [top for top in _prepared if top not in tops], uid == 0)

    # From here on, a link in a target resolves inside the new root, and cannot lead a mount point out of it.
    os.mkdir("." + _OLD_ROOT)
    kernel.syscall("pivot_root", b".", os.fsencode("." + _OLD_ROOT))
    os.chdir("/")
    writable: list[str] = []
    for source in sources:
        if source.writable:
            mounts.bind(source.descriptor, source.real, writable=True)
            writable.append(source.real)
        elif not f"{source.real}/".startswith(prefixes) or beneath(source.real, writable):
            mounts.bind(source.descriptor, source.real, writable=False)
            # What lies beneath it is now shown too, and needs no mount of its own.
            prefixes += (f"{source.real}/",)
    for source in sorted(sources, key=lambda source: len(source.path)):
        if source.path != source.real and not os.path.exists(source.path):
            mounts.link(source.real, os.path.realpath(source.path))
    watched = policy["observe"]["readOnly"] if policy["observe"] else []
    read_only = {source.real: source.real for source in granted if source.path in watched and not source.writable}
    fell_back = False
    for source, target in moved:
        real = os.path.realpath(target)
        # A mount point inside a folder of the host stays there, and its owner must be able to remove it.
        mode = 0o755 if beneath(real, writable) else mounts.SCAFFOLD
        overlaid = source.layers is not None and mounts.overlay(source.descriptor, *source.layers, real, mode)
        if not overlaid:
            mounts.bind(source.descriptor, real, source.writable, mode)
            fell_back |= source.wants_overlay
        if overlaid or source.writable:
            writable.append(real)
            read_only.pop(real, None)
        else:
            read_only[real] = source.real
    if not beneath(policy["cwd"], writable):
        mounts.make_folder(policy["cwd"])

    kernel.call("umount2", _OLD_ROOT.encode(), _MNT_DETACH)
    os.rmdir(_OLD_ROOT)
    os.umask(umask)
    return View(HOME, TEMP, writable, read_only if fell_back and policy["observe"] else {})
