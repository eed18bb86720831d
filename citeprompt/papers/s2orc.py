"""S2ORC and s2orc-doc2json files: JSON or JSON Lines, in every layout that they have had."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import orjson

from citeprompt.errors import InputError
from citeprompt.papers.failure import Failure, failure
from citeprompt.papers.formats import MAX_PAPER_BYTES, TOO_LARGE, contents, unzipped
from citeprompt.papers.paper import Paper
from citeprompt.papers.references import doi_in, tidy, year_of
from citeprompt.papers.s2orc_layouts import text_of

_NOT_A_PAPER = "this is JSON, but not an S2ORC or doc2json paper: it has no body_text or content."
_ONLY_METADATA = "this is S2ORC's metadata, which has no text. Give the pdf_parses file beside it."
_WHOLE_RECORD = re.compile(rb"\{.*\}\s*", re.DOTALL)

Record = Mapping[str, Any]


def read_s2orc(stream: IO[bytes], name: str, path: Path | None = None) -> Iterator[Paper | Failure]:
    with closing(_Metadata(path)) as metadata:
        for place, load in _records(stream, name):
            try:
                record = load()
                keys = record if isinstance(record, dict) else ()
                if "has_pdf_parse" in keys and "body_text" not in keys:
                    yield Failure(name, _ONLY_METADATA)
                    return
                paper = paper_of(record, place)
                yield _described(paper, metadata.of(paper.id))
            except json.JSONDecodeError as error:
                line = place if place != name else f"{name}, line {error.lineno}"
                yield Failure(line, f"this is not valid JSON ({error.msg}).")
            except (AttributeError, TypeError, KeyError) as error:
                yield Failure(place, f"a field is not as S2ORC defines it ({error}).")
            except Exception as error:  # one bad line never stops a shard
                yield failure(place, error)


def paper_of(record: Any, name: str) -> Paper:
    """One record as a paper. `name` stands in for a missing id."""
    text = text_of(record) if isinstance(record, dict) else None
    if text is None:
        raise InputError(_NOT_A_PAPER)
    ids = (record.get(key) for key in ("paper_id", "corpusid", "corpus_id"))
    paper = replace(text, id=next((str(id) for id in ids if id not in (None, "")), name))
    return _described(_described(paper, record.get("metadata") or {}), record)


def _described(paper: Paper, facts: Record) -> Paper:
    """Fill in what the paper lacks of its title, year, DOI and fields."""
    access = facts.get("openaccessinfo") or {}
    holders = (facts, facts.get("identifiers"), facts.get("externalids"), access.get("externalids"))
    dois = (doi_in(ids.get("doi") or ids.get("DOI")) for ids in holders if ids)
    listed = (
        facts.get(key) for key in ("mag_field_of_study", "fields_of_study", "s2fieldsofstudy")
    )
    fields: Any = next(filter(None, listed), [])
    names = (
        field.get("category") if isinstance(field, dict) else field
        for field in (fields if isinstance(fields, list) else [fields])
    )
    return replace(
        paper,
        title=paper.title or tidy(facts.get("title")),
        year=paper.year or year_of(facts.get("year")),
        doi=paper.doi or next(filter(None, dois), None) or doi_in(paper.id),
        fields_of_study=paper.fields_of_study
        or tuple(dict.fromkeys(filter(None, map(tidy, names)))),
    )


def _records(stream: IO[bytes], name: str) -> Iterator[tuple[str, Callable[[], Any]]]:
    """Each record's place, and a function that parses it. The contents decide, not the ending."""
    lines = _lines(stream, name)
    start = list(islice(lines, 1))
    if start and not _WHOLE_RECORD.fullmatch(start[0][1]):
        start += islice(lines, 2)
    opens_document = bool(start) and (
        start[0][1].strip() == b"{" or start[0][1].lstrip()[:1] == b"["
    )
    if not opens_document and any(_WHOLE_RECORD.fullmatch(line) for _, line in start):
        for number, line in chain(start, lines):
            yield f"{name}, line {number}", partial(_parse, line)
        return
    document, last = b"", 0
    for number, line in start:  # blank lines are put back, so that errors name the right one
        document, last = document + b"\n" * (number - last - 1) + line, number
    document += contents(stream)
    if not document.lstrip().startswith(b"["):
        yield name, partial(_parse, document)
        return
    try:
        records = _parse(document)
    except json.JSONDecodeError as error:
        raise InputError(f"this is not valid JSON ({error.msg}).", name, error.lineno) from None
    for number in range(len(records)):
        yield f"{name}, item {number + 1}", partial(records.__getitem__, number)


def _lines(stream: IO[bytes], name: str) -> Iterator[tuple[int, bytes]]:
    for number, line in enumerate(iter(partial(stream.readline, MAX_PAPER_BYTES + 1), b""), 1):
        if len(line) > MAX_PAPER_BYTES:
            raise InputError(TOO_LARGE, name, number)
        if (line := line.removeprefix(b"\xef\xbb\xbf")) and not line.isspace():
            yield number, line


def _parse(data: bytes) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        # Python's json, which wrote S2ORC, also allows NaN and half a surrogate pair.
        value = json.loads(data.decode(), parse_constant=lambda _: None)
        return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


class _Metadata:
    """The 2020 release keeps titles, years and fields in a twin file, read here in step."""

    _KEPT = ("title", "year", "doi", "mag_field_of_study")

    def __init__(self, path: Path | None) -> None:
        self._ahead: dict[str, Record] = {}
        self._file: IO[bytes] | None = None
        self._lines: Iterator[tuple[int, bytes]] = iter(())
        if path is None:
            return
        path = path.absolute()
        name, folder = (n.replace("pdf_parses", "metadata") for n in (path.name, path.parent.name))
        plain = name.removesuffix(".gz")
        for parent in (path.parent.parent / folder, path.parent):
            for twin in (parent / plain, parent / f"{plain}.gz"):
                if (parent, name) != (path.parent, path.name) and twin.is_file():
                    self._file = twin.open("rb")
                    self._lines = _lines(unzipped(self._file), twin.name)
                    return

    def of(self, id: str) -> Record:
        while id not in self._ahead and (numbered := next(self._lines, None)):
            try:
                record = _parse(numbered[1])
                if record.get("has_pdf_parse", True):
                    self._ahead[str(record["paper_id"])] = {k: record.get(k) for k in self._KEPT}
            except (ValueError, AttributeError, KeyError):
                continue  # the paper's text is still worth having without its title
        return self._ahead.pop(id, {})

    def close(self) -> None:
        if self._file:
            self._file.close()
