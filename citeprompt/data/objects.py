"""Rows and citations from what Python users hold: lists, arrays and DataFrames."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from typing import Any

from citeprompt.citation import Citation
from citeprompt.data.columns import Row, citation_reader, find_columns
from citeprompt.errors import InputError


def as_citations(items: Any) -> list[Citation]:
    """One citation for each sentence, dict, `Citation` or row of a DataFrame, in their order."""
    return [
        item if isinstance(item, Citation) else citation_reader(tuple(row := as_row(item)))(row)
        for item in each_item(items)
    ]


def each_item(items: Any) -> Iterable[Any]:
    if isinstance(items, str | Mapping | Citation):
        return [items]
    if hasattr(items, "columns") and hasattr(items, "itertuples"):
        return _frame_rows(items)
    if hasattr(items, "isna"):  # a Series
        return items.astype(object).where(items.notna(), None).tolist()  # type: ignore[no-any-return]
    if not isinstance(items, Iterable):
        raise _not_a_citation(items)
    return items.tolist() if hasattr(items, "tolist") else items


def as_row(item: Any) -> Row:
    if isinstance(item, list | tuple) and len(item) == 1:  # from an array of one column
        item = item[0]
    if isinstance(item, str):
        return {"text": str(item)}
    if isinstance(item, Mapping):
        return dict(item)
    if isinstance(item, Citation):
        return asdict(item)
    if item is None or (isinstance(item, float) and item != item):
        return {"text": None}
    raise _not_a_citation(item)


def _frame_rows(frame: Any) -> Iterator[Row]:
    find_columns(frame.columns)
    for start in range(0, len(frame), 10_000):
        part = frame.iloc[start : start + 10_000]
        for cells in part.astype(object).where(part.notna(), None).itertuples(False, None):
            yield dict(zip(frame.columns, cells, strict=True))


def _not_a_citation(item: object) -> InputError:
    return InputError(
        f"got {type(item).__name__} {repr(item)[:60]}. Give sentences, dicts with a 'text' key, "
        "Citations, or a DataFrame with a 'text' column."
    )
