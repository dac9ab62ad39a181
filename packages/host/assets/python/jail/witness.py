"""Notes what the tree reached for and was not given. It decides nothing, so a caller that fools it gains nothing.

Whether the machine has those things is for src/internal/sandbox/observations.ts to find out.
"""

from __future__ import annotations

import os
import socket
from typing import TypeVar

from . import addresses, paths, system
from .addresses import Address
from .calls import Call
from .policy import Policy, beneath
from .view import View

_Item = TypeVar("_Item")
_MOST_TRIES, _MOST_WRITES, _MOST_SOUGHT = 2048, 256, 20_000


def _note(notes: dict[_Item, None], item: _Item, most: int) -> None:
    if len(notes) < most:
        notes[item] = None


class Witness:
    def __init__(self, policy: Policy, view: View) -> None:
        self._policy = policy
        self._view = view
        self._listeners: set[int] = set()
        self._tries: dict[tuple[str, str, int, bool], None] = {}
        self._denied: dict[str, None] = {}
        self._sought: dict[tuple[str, str], None] = {}
        self._shown: list[str] = []
        self._traces = policy["observe"] is not None and policy["observe"]["files"]
        if self._traces:
            granted = (*system.paths(), *policy["toolchains"], *policy["readable"])
            self._shown = [*view.writable, *filter(None, map(paths.real, granted))]

    def report(self) -> dict[str, object]:
        return {
            "tries": [dict(zip(("kind", "address", "port", "refused"), each)) for each in self._tries],
            "deniedWrites": list(self._denied),
            # What the tree went on to make for itself, such as a cache, it did not miss.
            "sought": list(dict.fromkeys(outside for path, outside in self._sought if self._is_hidden(path))),
        }

    def listening(self, call: Call) -> None:
        self._listeners.add(os.stat(call.folder(call.integer(0))).st_ino)

    def connecting(self, call: Call, raw: bytes) -> None:
        family = addresses.family_of(raw)
        if family == socket.AF_UNIX:
            if path := addresses.unix_path(raw):
                self._reached_unix(call.absolute(path))
        elif family in addresses.INTERNET:
            address = addresses.internet(raw).dialled()
            if os.getxattr(call.folder(call.integer(0)), "system.sockprotoname").startswith(b"UDP"):
                self.dialled("udp", address, own=False)
            else:
                self.dialled("tcp", address, own=address.is_loopback and self._listens_on(address.port))

    def _listens_on(self, port: int) -> bool:
        if any(service["port"] == port for service in self._policy["services"]):
            return True
        tables = map(addresses.listeners, (False, True)) if self._listeners else ()
        return any(each == port and inode in self._listeners for table in tables for each, inode in table)

    def dialled(self, kind: str, address: Address, own: bool) -> None:
        lent = kind == "tcp" and address.is_loopback and address.port in self._policy["ports"]
        if lent or not own:
            _note(self._tries, (kind, *address, not (lent or self._policy["network"])), _MOST_TRIES)

    def _reached_unix(self, path: str) -> None:
        real = paths.real(path)
        if real is None:
            if (outside := self._on_machine(path)) is not None:
                _note(self._tries, ("unix", outside, 0, True), _MOST_TRIES)
        elif self._policy["level"] == "landlock" and not beneath(real, self._view.writable):
            _note(self._tries, ("unix", os.path.normpath(path), 0, True), _MOST_TRIES)

    def _on_machine(self, path: str) -> str | None:
        """The machine's name for a path. None in a folder whose content the caller chose."""
        path = os.path.normpath("/" + path.lstrip("/"))
        if path.startswith(f"{self._view.home}/"):
            return self._policy["home"].rstrip("/") + path[len(self._view.home) :]
        return None if beneath(path, (mount["target"] for mount in self._policy["mounts"])) else path

    def touching(self, path: str, intent: paths.Intent) -> None:
        if intent != "look" and self._view.read_only and (real := paths.changed(path, intent)):
            self.denied(real)
        if (
            self._traces
            and intent in ("look", "write")
            and self._is_hidden(path)
            and (outside := self._on_machine(path))
        ):
            _note(self._sought, (path, outside), _MOST_SOUGHT)

    def _is_hidden(self, path: str) -> bool:
        real = paths.real(path)
        if self._policy["level"] == "namespaces":
            return real is None and not beneath(os.path.normpath(path), self._shown)
        if real is None:
            return path.startswith(f"{self._view.home}/")
        # The folders above what is shown are there at `namespaces` too.
        return not beneath(real, self._shown) and not any(beneath(shown, [real]) for shown in self._shown)

    def denied(self, real: str) -> None:
        """Takes the real path of something that the tree tried to change."""
        places = [*self._view.read_only, *self._view.writable]
        nearest = max((place for place in places if beneath(real, [place])), key=len, default=None)
        # Landlock adds rights up, so nothing beneath a writable folder is read-only.
        allowed = self._policy["level"] == "landlock" and beneath(real, self._view.writable)
        # Python tries to cache every module that it imports, and does as well without.
        if nearest in self._view.read_only and not allowed and "/__pycache__" not in real:
            _note(self._denied, self._view.read_only[nearest] + real[len(nearest) :], _MOST_WRITES)
