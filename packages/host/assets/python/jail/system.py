"""The parts of the operating system that confined code may read.

They are listed rather than excepted, because file modes hide nothing from root: /etc holds keys and registry tokens,
and /usr/src holds the project in many containers.
"""

from __future__ import annotations

import functools
import os

DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")

_FIXED = """
    /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store /gnu/store /snap
    /sys/devices/system/cpu /sys/kernel/mm/transparent_hugepage
    /etc/passwd /etc/group /etc/nsswitch.conf /etc/hosts /etc/host.conf /etc/resolv.conf /etc/gai.conf
    /etc/services /etc/protocols /etc/localtime /etc/timezone /etc/os-release /etc/debian_version /etc/mime.types
    /etc/alternatives /etc/fonts /etc/terminfo /etc/locale.alias /etc/magic /etc/maven /etc/perl /etc/php /etc/R
    /etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/openssl.cnf /etc/ca-certificates /etc/crypto-policies
    /etc/pki/ca-trust /etc/pki/java /etc/pki/tls/certs /etc/pki/tls/cert.pem /etc/pki/tls/openssl.cnf
"""
_ETC_PREFIXES = ("ld.so.", "ld-musl-", "java", "python", "pypy")
_PRIVATE_IN_USR = {"etc", "home", "local", "src", "tmp", "var"}


def _entries(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


@functools.lru_cache(maxsize=None)
def paths() -> tuple[str, ...]:
    """Those that exist here."""
    found = _FIXED.split()
    found += [f"/etc/{name}" for name in _entries("/etc") if name.startswith(_ETC_PREFIXES)]
    for folder in ("/usr", "/usr/local"):
        found += [f"{folder}/{name}" for name in _entries(folder) if name not in _PRIVATE_IN_USR]
    return tuple(path for path in found if os.path.exists(path))
