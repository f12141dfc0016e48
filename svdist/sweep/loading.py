"""Dask reads the partitions that a piece of work needs, and no others."""

from collections import OrderedDict
from functools import partial

from dask.threaded import get

from svdist.catalog import Snapshot
from svdist.steps import Shared
from svdist.sweep.work import Work

_KEPT_BYTES = 32 * 2**20


class Loader:
    """Keeps the most recent frames, as the cells of one election all need the same rows."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._kept: OrderedDict[tuple[str, ...], tuple[Shared, int]] = OrderedDict()

    def load(self, work: Work) -> dict[str, Shared]:
        names = {table: _name(work, table) for table in work.needs}
        graph = {
            table: (partial(self._snapshot.read, table, entries, work.columns.get(table)),)
            for table, entries in work.needs.items()
            if names[table] not in self._kept
        }
        for table, frame in zip(graph, get(graph, list(graph)) if graph else (), strict=True):
            self._kept[names[table]] = Shared(frame), int(frame.memory_usage().sum())
        tables = {}
        for table, name in names.items():
            self._kept.move_to_end(name)
            tables[table] = self._kept[name][0]
        while sum(size for _, size in self._kept.values()) > _KEPT_BYTES:
            self._kept.popitem(last=False)
        return tables


def _name(work: Work, table: str) -> tuple[str, ...]:
    return (table, *work.columns.get(table, ()), *(entry.key.id for entry in work.needs[table]))
