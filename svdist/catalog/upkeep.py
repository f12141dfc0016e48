"""Merging small files, and finding and forgetting damaged ones. All safe beside other processes."""

from __future__ import annotations

import io
import re
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from svdist.catalog.ledger import Change, Ledger
from svdist.catalog.log import Log
from svdist.catalog.parquet import PARTITIONED, Piece, fault, matches, pack, read_spans

_SMALL_BYTES = 2**20
_MERGED_BYTES = 8 * 2**20
_RUN_ROWS = 256
_LEFTOVER = re.compile(r".*\b[0-9a-f]{32}\.(parquet|tmp)")
_LEFTOVER_SECONDS = 24 * 3600


def compact(log: Log, fewest: int) -> int:
    """Merge the small files of each table that has `fewest` of them; how many files that saved."""
    ledger = log.read()
    contents: dict[str, list[tuple[int, int, str]]] = defaultdict(list)
    for name, record in ledger.records.items():
        for path, first, count in record.parts.values():
            contents[path].append((first, count, name))
    saved = 0
    for table, paths in _batches(ledger, fewest):
        saved += _merge(log, ledger, table, {path: sorted(contents[path]) for path in paths})
    if saved or log.since_checkpoint >= fewest:
        log.checkpoint()
    return saved


def _batches(ledger: Ledger, fewest: int) -> Iterator[tuple[str, list[str]]]:
    small = defaultdict(list)
    for path, file in ledger.files.items():
        table = path.split("/")[1]
        if file.size < _SMALL_BYTES and table not in PARTITIONED:
            small[table].append(path)
    for table, paths in small.items():
        if len(paths) < fewest:
            continue
        batch, size = [], 0
        for path in paths:
            batch.append(path)
            size += ledger.files[path].size
            if size > _MERGED_BYTES or path == paths[-1]:
                yield table, batch
                batch, size = [], 0


def _merge(
    log: Log, ledger: Ledger, table: str, spans: dict[str, list[tuple[int, int, str]]]
) -> int:
    import pyarrow as pa
    import pyarrow.parquet as pq

    # A damaged file stays as it is, for queries to name.
    intact = {}
    for path in spans:
        with suppress(FileNotFoundError):
            if matches(content := log.storage.read(path), ledger.files[path]):
                intact[path] = content
    if len(intact) < 2:
        return 0

    def pieces() -> Iterator[Piece]:
        for path, content in intact.items():
            runs = _runs(spans[path])
            extents = [(first, sum(counts.values())) for first, counts in runs.items()]
            rows = read_spans(pa.BufferReader(content), extents)
            yield from zip(runs.values(), rows, strict=True)

    schemas = [pq.read_schema(io.BytesIO(content)) for content in intact.values()]
    merged = pack(table, pa.unify_schemas(schemas, promote_options="permissive"), pieces())
    pa.default_memory_pool().release_unused()
    log.storage.create(merged.path, merged.content)

    def decide(now: Ledger) -> Change:
        if not all(path in now.files for path in intact):
            return {}  # another process merged them first
        moved = [
            (name, table, merged.part(name))
            for name in merged.spans
            if name in now.records and now.records[name].parts.get(table, [None])[0] in intact
        ]
        return {"dropped": list(intact), "files": {merged.path: merged.file}, "moved": moved}

    log.append(decide)
    kept = log.inspect(lambda now: now.files.keys() & {merged.path, *intact})
    log.storage.delete({merged.path, *intact} - kept)
    return len(intact) - 1


def _runs(spans: Sequence[tuple[int, int, str]]) -> dict[int, dict[str, int]]:
    """Small neighbouring records by their first row. A table for each would outweigh its rows."""
    runs: dict[int, dict[str, int]] = {}
    start = end = -1
    for first, count, name in spans:
        if first != end or first + count - start > _RUN_ROWS:
            start = first
        runs.setdefault(start, {})[name] = count
        end = first + count
    return runs


def sweep_leftovers(log: Log) -> int:
    """Delete what killed writers left behind. Newer files may belong to a commit under way."""
    times = log.storage.modified("tables") | log.storage.modified("log")
    known = log.read().files
    leftovers = [
        path
        for path, written in times.items()
        if _LEFTOVER.fullmatch(path)
        and path not in known
        and written < time.time() - _LEFTOVER_SECONDS
    ]
    log.storage.delete(leftovers)
    return len(leftovers)


def faults(log: Log) -> dict[str, str]:
    found = {path: fault(log.storage, path, file) for path, file in log.read().files.items()}
    still = log.read().files
    return {path: problem for path, problem in found.items() if problem and path in still}


def forget(log: Log, paths: Sequence[str]) -> None:
    """Forget the records with rows in these files, so that they are ingested or computed anew."""

    def decide(ledger: Ledger) -> Change:
        lost = ledger.files.keys() & set(paths)
        files = {
            name: {part[0] for part in it.parts.values()} for name, it in ledger.records.items()
        }
        forgotten = {name for name, own in files.items() if own & lost}
        used = {path for name, own in files.items() if name not in forgotten for path in own}
        return {"forgotten": sorted(forgotten), "dropped": sorted(ledger.files.keys() - used)}

    log.append(decide)
