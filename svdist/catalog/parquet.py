"""The Parquet files. Each holds one table's rows of one or more records, record after record."""

from __future__ import annotations

import io
import uuid
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from svdist.catalog.ledger import File
from svdist.catalog.storage import Storage

if TYPE_CHECKING:
    import pyarrow as pa

# Some records in order, each with its number of rows, and all those rows.
Piece: TypeAlias = "tuple[dict[str, int], pa.Table]"

RECORD = "record_id"
PARTITIONED = {"returns": ("state", "cycle")}
_ROW_GROUP_BYTES = 4 * 2**20


@dataclass(frozen=True)
class Packed:
    """A file that is yet to be written, and where each record lies in it."""

    table: str
    path: str
    content: bytes
    spans: dict[str, tuple[int, int]]

    @property
    def file(self) -> File:
        rows = sum(count for _, count in self.spans.values())
        return File(len(self.content), zlib.crc32(self.content), rows)

    def part(self, record: str) -> list[Any]:
        return [self.path, *self.spans[record]]


def pack_new(table: str, records: dict[str, pa.Table]) -> list[Packed]:
    """One file for all the records; in a partitioned table, one for each."""
    import pyarrow as pa

    marked = {
        name: rows.append_column(RECORD, pa.repeat(name, len(rows)))
        for name, rows in records.items()
    }
    if table not in PARTITIONED:
        pieces = [({name: len(rows)}, rows) for name, rows in marked.items()]
        return [pack(table, pieces[0][1].schema, pieces)]
    packed = []
    for name, rows in marked.items():
        values = {column: rows[column].unique().to_pylist() for column in PARTITIONED[table]}
        if any(len(found) != 1 or not str(found[0]).isalnum() for found in values.values()):
            raise ValueError(f"A record of {table} lies in one partition, not in {values}")
        folder = "".join(f"{column}={found[0]}/" for column, found in values.items())
        rest = rows.drop_columns(list(values))
        packed.append(pack(table, rest.schema, [({name: len(rest)}, rest)], folder))
    return packed


def pack(table: str, schema: pa.Schema, pieces: Iterable[Piece], folder: str = "") -> Packed:
    """Row groups end where records do, so that reading one record reads little else."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    buffer = io.BytesIO()
    spans = {}
    written = group_bytes = 0
    group: list[pa.Table] = []
    repetitive = [field.name for field in schema if field.type in (pa.string(), pa.int64())]
    with pq.ParquetWriter(buffer, schema, compression="zstd", use_dictionary=repetitive) as writer:
        for counts, rows in pieces:
            for name, count in counts.items():
                spans[name] = written, count
                written += count
            group.append(conform(rows, schema))
            group_bytes += rows.nbytes
            if group_bytes > _ROW_GROUP_BYTES:
                writer.write_table(pa.concat_tables(group))
                group, group_bytes = [], 0
        if group:
            writer.write_table(pa.concat_tables(group))
    path = f"tables/{table}/{folder}{uuid.uuid4().hex}.parquet"
    return Packed(table, path, buffer.getvalue(), spans)


def conform(rows: pa.Table, schema: pa.Schema, path: str = "") -> pa.Table:
    """Columns that the rows lack come from the partition in `path`, else are null."""
    import pyarrow as pa

    if rows.schema == schema:
        return rows
    partition = dict(folder.split("=") for folder in path.split("/") if "=" in folder)
    present = set(rows.column_names)
    columns = [
        rows[field.name]
        if field.name in present
        else pa.repeat(pa.scalar(partition.get(field.name)).cast(field.type), len(rows))
        for field in schema
    ]
    return pa.table(columns, schema=schema)


def read_spans(
    source: Any, spans: Sequence[Sequence[int]], columns: Sequence[str] | None = None
) -> Iterator[pa.Table]:
    """The rows of each (first row, number of rows); quickest in ascending order."""
    import numpy as np
    import pyarrow.parquet as pq

    file = pq.ParquetFile(source)
    starts = [0]
    for index in range(file.num_row_groups):
        starts.append(starts[-1] + file.metadata.row_group(index).num_rows)
    held: list[int] = []
    for first, count in spans:
        groups = [
            index
            for index in range(file.num_row_groups)
            if starts[index] < first + count and first < starts[index + 1]
        ]
        if groups != held:
            held, rows = groups, file.read_row_groups(groups, columns, use_threads=False)
        # A copy, as a slice would keep its whole row group in memory.
        offset = first - starts[groups[0]]
        yield rows if count == len(rows) else rows.take(np.arange(offset, offset + count))


def fault(storage: Storage, path: str, file: File, *, thorough: bool = True) -> str | None:
    """What is wrong with a file, if anything. Unless `thorough`, only its size is compared."""
    try:
        intact = matches(storage.read(path), file) if thorough else storage.size(path) == file.size
    except FileNotFoundError:
        return "missing"
    return None if intact else "damaged"


def matches(content: bytes, file: File) -> bool:
    return len(content) == file.size and zlib.crc32(content) == file.crc32
