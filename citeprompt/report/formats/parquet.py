"""Parquet. The types come from the columns, not the rows, so all parts of a job share them."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from citeprompt.data.columns import Row
from citeprompt.data.formats.parquet import ARROW_TYPES
from citeprompt.data.table import Columns, in_chunks
from citeprompt.report.formats.cells import as_text
from citeprompt.scheme import Scheme

_TYPES = {
    **ARROW_TYPES,
    **{list[kind]: pa.list_(arrow) for kind, arrow in ARROW_TYPES.items()},  # type: ignore[valid-type]
    date: pa.date32(),
    datetime: pa.timestamp("us"),
}
_ROW_GROUP = 20_000


def write(rows: Iterable[Row], columns: Columns, scheme: Scheme | None, file: IO[bytes]) -> None:
    schema = pa.schema((name, _type(kind)) for name, kind in columns.items())
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for chunk in in_chunks(rows, _ROW_GROUP):
            arrays = [_array([row.get(it.name) for row in chunk], it.type) for it in schema]
            writer.write_table(pa.Table.from_arrays(arrays, schema=schema))


def _type(kind: Any) -> Any:
    return kind if isinstance(kind, pa.DataType) else _TYPES.get(kind, pa.string())


def _array(cells: list[Any], arrow: Any) -> Any:
    if arrow == pa.string():
        cells = [it if it is None or type(it) is str else as_text(it) for it in cells]
    elif arrow == pa.float64():
        cells = [it if it is None else float(it) for it in cells]
    return pa.array(cells, arrow)
