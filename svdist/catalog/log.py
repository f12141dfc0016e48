"""The numbered log of changes. A change is committed when its file appears.

Writers race to create the next number, and the loser tries again, so there are no locks to go
stale and no clocks to trust. A checkpoint stands for all changes up to its number.
"""

from __future__ import annotations

import json
import re
import threading
import uuid
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from svdist.catalog.ledger import Change, Ledger
from svdist.catalog.storage import Storage
from svdist.errors import InputError

T = TypeVar("T")

FORMAT = 1
MARKER = "catalog.json"
_NAME = re.compile(r"(\d{12})(\.checkpoint)?\.jsonl")


class DamagedError(InputError):
    """A file of the catalog is missing, or is not what was written."""


class Log:
    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self.marker: dict[str, Any] | None = None  # None until there is a catalog
        self._ledger = Ledger()
        self._checkpoint = -1
        self._lock = threading.RLock()

    @property
    def since_checkpoint(self) -> int:
        return self._ledger.number - self._checkpoint

    def read(self) -> Ledger:
        """The ledger as it is now, for the caller to keep."""
        return self.inspect(Ledger.copy)

    def inspect(self, look: Callable[[Ledger], T]) -> T:
        """What `look` makes of the newest ledger, which it must not keep."""
        with self._lock:
            self._refresh()
            return look(self._ledger)

    def check_present(self) -> None:
        """For work that began on a catalog, which a new one in its place could not go on with."""
        if self.marker is None:
            raise InputError(
                f"The catalog {self.storage.url()} was moved or deleted while in use. If it was "
                "moved, what was stored went with it: name its new place with --catalog."
            )

    def start(self, *, simulated: bool) -> None:
        """Make the catalog, unless another writer just has."""
        with suppress(FileExistsError):
            self.storage.create(_path(0), _encode({"tokens": []}))
        try:
            self.storage.create(_path(0), _encode({"tokens": []}))
        except FileExistsError:
            pass
        else:
            raise InputError(
                f"The server of {self.storage.url()} ignores conditional writes (If-None-Match), "
                "so two writers could lose results. Use a newer server, or a folder."
            )
        marker = {"format": FORMAT, "id": uuid.uuid4().hex, "simulated": simulated}
        with suppress(FileExistsError):
            self.storage.create(MARKER, json.dumps(marker).encode() + b"\n")

    def append(self, decide: Callable[[Ledger], Change]) -> bool:
        """Commit the change that `decide` makes of the newest ledger; false if there is none."""
        token = uuid.uuid4().hex[:16]
        with self._lock:
            self._refresh()
            while token not in self._ledger.tokens:
                change = {name: value for name, value in decide(self._ledger).items() if value}
                if not change:
                    return False
                self.check_present()
                with suppress(FileExistsError):
                    content = _encode({"tokens": [token], **change})
                    self.storage.create(_path(self._ledger.number + 1), content)
                # Success proves nothing yet: a checkpoint may have freed that number.
                self._refresh()
        return True

    def checkpoint(self) -> None:
        """Replace the log by one file. The last change stays, to show if that file goes missing."""
        with self._lock:
            self._refresh()
            number = self._ledger.number
            if number > self._checkpoint:
                with suppress(FileExistsError):
                    content = _encode(self._ledger.as_change())
                    self.storage.create(_path(number, checkpoint=True), content)
                self._checkpoint = number
            found = filter(None, map(_NAME.fullmatch, self.storage.names("log")))
            self.storage.delete(f"log/{name[0]}" for name in found if int(name[1]) < number)

    def _refresh(self) -> None:
        marker = self._read_marker()
        if marker != self.marker:
            self.marker, self._ledger, self._checkpoint = marker, Ledger(), -1
        if marker is None:
            return
        listed = self._list()
        while True:
            checkpoint, last = listed
            missing = None
            if checkpoint != self._checkpoint or last < self._ledger.number:
                self._ledger, self._checkpoint = Ledger(), -1
            known = self._ledger.number
            try:
                if checkpoint > known:
                    self._take(checkpoint, missing := _path(checkpoint, checkpoint=True))
                    self._checkpoint = checkpoint
                for number in range(self._ledger.number + 1, max(last, 0) + 1):
                    self._take(number, missing := _path(number))
                missing = None
            except FileNotFoundError:
                pass
            if missing is None and self._ledger.number == known:
                return
            # What was read counts only if no checkpoint has replaced it meanwhile.
            before, listed = listed, self._list()
            if listed[0] == checkpoint and missing is None:
                return
            if listed == before and missing:
                raise self._damaged(missing, "is missing, or the checkpoint that replaced it is")

    def _list(self) -> tuple[int, int]:
        """The numbers of the newest checkpoint and of the newest change."""
        found = list(filter(None, map(_NAME.fullmatch, self.storage.names("log"))))
        checkpoint = max((int(name[1]) for name in found if name[2]), default=-1)
        return checkpoint, max((int(name[1]) for name in found), default=-1)

    def _take(self, number: int, path: str) -> None:
        body, _, check = self.storage.read(path).partition(b"\n")
        if check.strip() != _check(body.strip()):
            raise self._damaged(path, "is damaged")
        try:
            self._ledger.apply(number, json.loads(body))
        except BaseException:
            self._ledger, self._checkpoint = Ledger(), -1  # Ctrl-C must not leave half a change
            raise

    def _read_marker(self, *, again: bool = False) -> dict[str, Any] | None:
        try:
            content = self.storage.read(MARKER)
        except FileNotFoundError:
            if again:
                raise self._damaged(MARKER, "is missing") from None
            # A log with changes but no marker: either damage, or a catalog made this instant.
            return self._read_marker(again=True) if self._list()[1] > 0 else None
        try:
            marker: dict[str, Any] = json.loads(content)
            newer = marker["format"] > FORMAT
        except (ValueError, KeyError, TypeError):
            raise self._damaged(MARKER, "is damaged") from None
        if newer:
            raise InputError(
                f"The catalog {self.storage.url()} has format {marker['format']}, which is newer "
                f"than this svdist can use ({FORMAT}). Upgrade svdist."
            )
        return marker

    def _damaged(self, path: str, problem: str) -> DamagedError:
        return DamagedError(
            f"The catalog's file {self.storage.url(path)} {problem}. Restore it from a copy."
        )


def _path(number: int, *, checkpoint: bool = False) -> str:
    return f"log/{number:012}{'.checkpoint' * checkpoint}.jsonl"


def _encode(change: Change) -> bytes:
    body = json.dumps(change, separators=(",", ":")).encode()
    return body + b"\n" + _check(body) + b"\n"


def _check(body: bytes) -> bytes:
    return b'{"crc32":%d}' % zlib.crc32(body)
