"""Parquet."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from citeprompt.data.columns import Row
from citeprompt.errors import InputError

ARROW_TYPES: dict[Any, Any] = {
    str: pa.string(),
    int: pa.int64(),
    float: pa.float64(),
    bool: pa.bool_(),
}


def rows(path: Path) -> Iterator[tuple[int, Row]]:
    with _opened(path) as file:
        batches = file.iter_batches(2000, use_threads=False)
        yield from enumerate((row for batch in batches for row in batch.to_pylist()), 1)


def survey(path: Path) -> tuple[dict[str, Any], int]:
    """The columns' kinds and the number of rows, which the file states itself."""
    plain = {arrow: kind for kind, arrow in ARROW_TYPES.items()} | {pa.large_string(): str}
    with _opened(path) as file:
        kinds = {field.name: plain.get(field.type, field.type) for field in file.schema_arrow}
        return kinds, file.metadata.num_rows


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    with path.open("rb") as file:
        try:
            yield pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
        except (pa.ArrowException, OSError, ValueError) as error:
            raise InputError(f"this is not a whole Parquet file ({error})", path) from None
