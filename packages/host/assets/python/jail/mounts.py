"""Mount calls, and the making of mount points."""

from __future__ import annotations

import errno
import os
import stat
import struct

from . import kernel
from .policy import beneath

RDONLY, NOSUID, NODEV, NOEXEC, REMOUNT, BIND, REC, SLAVE = 1, 2, 4, 8, 32, 1 << 12, 1 << 14, 1 << 19
_AT_FDCWD = -100
_AT_RECURSIVE = 0x8000
_MAKE_READ_ONLY = struct.pack("4Q", RDONLY | NOSUID, 0, 0, 0)

# The folders that only lead to a mount refuse writes from anyone without capabilities.
SCAFFOLD = 0o555


def mount(source: str, target: str, kind: str, flags: int, data: str = "") -> None:
    try:
        kernel.call("mount", os.fsencode(source), os.fsencode(target), kind.encode(), flags, data.encode())
    except OSError as error:
        raise OSError(error.errno, error.strerror, target) from None


def make_folder(path: str, mode: int = SCAFFOLD) -> None:
    """Makes a folder and its parents, if they are missing."""
    try:
        os.mkdir(path, mode)
    except FileExistsError:
        pass
    except FileNotFoundError:
        make_folder(os.path.dirname(path), mode)
        os.mkdir(path, mode)


def link(destination: str, path: str) -> None:
    make_folder(os.path.dirname(path))
    os.symlink(destination, path)


def bind(source: int, target: str, writable: bool, mode: int = SCAFFOLD) -> None:
    """Shows what a descriptor is open on at `target`. Missing folders are made with `mode`."""
    if stat.S_ISDIR(os.fstat(source).st_mode):
        make_folder(target, mode)
    elif not os.path.exists(target):
        make_folder(os.path.dirname(target), mode)
        os.close(os.open(target, os.O_CREAT | os.O_WRONLY, mode & 0o666))
    mount(f"/proc/self/fd/{source}", target, "", BIND | REC)
    if not writable:
        make_read_only(target)


def layers(source: int, scratch: str) -> tuple[int, int]:
    """The folder that takes an overlay's writes, and one for the kernel's own use, which no other mount may share."""
    upper, work = f"{scratch}/upper", f"{scratch}/work-{os.urandom(6).hex()}"
    make_folder(work, 0o700)
    make_folder(upper, os.fstat(source).st_mode & 0o777)
    return os.open(upper, os.O_PATH | os.O_NOFOLLOW), os.open(work, os.O_PATH)


def overlay(source: int, upper: int, work: int, target: str, mode: int) -> bool:
    """Shows a folder at `target` with its writes kept in `upper`, if the kernel and the file systems allow."""
    folders = f"lowerdir=/proc/self/fd/{source},upperdir=/proc/self/fd/{upper},workdir=/proc/self/fd/{work}"
    make_folder(target, mode)
    try:
        # Without `volatile`, the end of each jail would flush the whole disk.
        mount("overlay", target, "overlay", NOSUID | NODEV, f"{folders},userxattr,volatile")
    except OSError:
        return False
    return not os.statvfs(target).f_flag & os.ST_RDONLY


def make_read_only(target: str) -> None:
    """Covers the mounts beneath it too."""
    try:
        kernel.syscall("mount_setattr", _AT_FDCWD, os.fsencode(target), _AT_RECURSIVE, _MAKE_READ_ONLY, 32)
    except OSError as error:
        if error.errno != errno.ENOSYS:
            raise
        _remount_each(os.path.realpath(target))


def _remount_each(target: str) -> None:
    """The way to do it before Linux 5.12."""
    with open("/proc/self/mountinfo", "rb") as table:
        points = [os.fsdecode(line.split()[4].decode("unicode_escape").encode("latin-1")) for line in table]
    for point in points:
        if beneath(point, [target]) and os.path.exists(point):
            locked = os.statvfs(point).f_flag & (NODEV | NOEXEC)
            mount("", point, "", REMOUNT | BIND | RDONLY | NOSUID | locked)
