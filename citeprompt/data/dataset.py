"""Labelled data: its splits, and the scheme that its labels belong to."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from citeprompt.citation import Citation
from citeprompt.data.benchmarks import BENCHMARKS, benchmark_folder
from citeprompt.data.columns import citation_reader, column_key, find_columns
from citeprompt.data.objects import as_citations
from citeprompt.data.table import READERS, Table, is_table_name, open_table
from citeprompt.errors import InputError, choices
from citeprompt.files import PathName, checksum
from citeprompt.progress import log
from citeprompt.scheme import MAX_LABELS, Scheme, built_in_schemes, load_scheme, scheme_from_names
from citeprompt.shipped import shipped

__all__ = ["Dataset", "as_citations", "choose_scheme", "load_dataset"]

_SPLITS = {"train": ("train",), "dev": ("dev", "val", "valid", "validation"), "test": ("test",)}
_COLUMNS_OF_3C = {column_key("citation_context"), column_key("citation_class_label")}

_Lines = list[tuple[int, Citation]]


@dataclass(frozen=True)
class Dataset:
    """A citation's index in its split is its row's 0-based place in the file."""

    name: str
    scheme: Scheme
    train: list[Citation]
    dev: list[Citation]
    test: list[Citation]
    checksums: dict[str, str]  # SHA-256, by file name
    paths: list[Path]


def load_dataset(data: PathName, scheme: PathName | Scheme | None = None) -> Dataset:
    """Read a benchmark, "starter", a folder of splits, or one file, which all goes to `train`."""
    chosen = None if scheme is None else load_scheme(scheme)
    name, paths = _locate(data)
    tables = {split: open_table(path) for split, path in paths.items()}
    lines = {split: _read(table, needs_labels=chosen is None) for split, table in tables.items()}
    chosen = chosen or _scheme_of(tables["train"], lines)
    splits = {split: _labelled(lines[split], chosen, paths[split]) for split in paths}
    return Dataset(
        name,
        chosen,
        splits["train"],
        splits.get("dev", []),
        splits.get("test", []),
        {path.name: checksum(path) for path in paths.values()},
        list(paths.values()),
    )


def choose_scheme(labels: Iterable[object], is_3c: bool = False) -> Scheme:
    """The built-in scheme that has just these labels, else one made from their names."""
    given = [str(label) for label in dict.fromkeys(labels) if label is not None and label == label]
    names = [name for name in given if name.strip()]
    scheme = scheme_from_names(names)
    if built_in := _built_in_with(names, is_3c):
        # Some of a built-in scheme's labels keep their anchors; an absent one could not be learnt.
        used = {built_in.match(name) for name in names}
        kept = tuple(label for label in built_in.labels if label.name in used)
        scheme = built_in if kept == built_in.labels else replace(scheme, labels=kept)
    if not 2 <= len(scheme.labels) <= MAX_LABELS:
        raise InputError(
            f"a scheme needs 2 to {MAX_LABELS} different labels, and there are "
            f"{len(scheme.labels)}. Check the labels, or name a scheme with --scheme."
        )
    return scheme


def _built_in_with(names: list[str], is_3c: bool) -> Scheme | None:
    schemes = built_in_schemes()
    del schemes["acl-arc" if is_3c else "3c"]  # they share their labels
    return next((it for it in schemes.values() if all(map(it.match, names))), None)


def _scheme_of(train: Table, lines: Mapping[str, _Lines]) -> Scheme:
    is_3c = not _COLUMNS_OF_3C.isdisjoint(map(column_key, train.columns))
    labels = {split: [it.label for _, it in lines[split] if it.label] for split in lines}
    built_in = _built_in_with(labels["train"], is_3c)
    if built_in and len(set(map(built_in.match, labels["train"]))) == len(built_in.labels):
        scheme = built_in  # so a stray label in another split is reported, not learnt
    else:
        try:
            scheme = choose_scheme((label for split in labels.values() for label in split), is_3c)
        except InputError as error:
            raise InputError(str(error), train.path) from None
    origin = "a scheme made from the labels"
    if built_in and set(scheme.labels) <= set(built_in.labels):
        origin = f"{'' if scheme == built_in else 'part of '}the built-in scheme {built_in.name}"
    log.info("Using %s: %s.", origin, ", ".join(scheme.names))
    return scheme


def _read(table: Table, needs_labels: bool) -> _Lines:
    if "label" not in find_columns(table.columns):
        message = "there is no label column. Name the column of labels 'label' in the header."
        if needs_labels:
            raise InputError(message, table.path)
        log.warning("%s: %s", table.path, message)
    read = citation_reader(tuple(table.columns))
    lines = [(line, read(row)) for line, row in table.rows()]
    if blank := [line for line, it in lines if it.label and not it.text.strip()]:
        log.warning("%s, line %d: a row with no text counts as unlabelled.", table.path, blank[0])
    return [(line, it if it.text.strip() else replace(it, label=None)) for line, it in lines]


def _labelled(lines: _Lines, scheme: Scheme, path: Path) -> list[Citation]:
    citations = []
    for line, citation in lines:
        if citation.label is not None:
            if (name := scheme.match(citation.label)) is None:
                raise InputError(
                    f"the label {citation.label[:80]!r} is not in the scheme {scheme.name}. "
                    f"{choices(citation.label[:80], scheme.names)} Or name another --scheme.",
                    path,
                    line,
                )
            citation = citation if name == citation.label else replace(citation, label=name)
        citations.append(citation)
    return citations


def _locate(data: PathName) -> tuple[str, dict[str, Path]]:
    path, name = Path(data), str(data).lower()
    if path.is_file():
        return path.stem, {"train": path}
    if name in (*BENCHMARKS, "starter") and not (path.is_dir() and _split_files(path)):
        path = shipped(name) if name == "starter" else benchmark_folder(name)
    elif not path.is_dir():
        hint = choices(name, [*BENCHMARKS, "starter"])
        raise InputError(f"no such file or folder, and no data set has that name. {hint}", data)
    paths = _split_files(path)
    for split in ("train", "test"):
        if split not in paths:
            raise InputError(
                f"the folder has no {split} table, such as {split}.csv (or {', '.join(READERS)}). "
                "Add one, or give a single table, which is then split for you.",
                path,
            )
    return path.resolve().name, paths


def _split_files(folder: Path) -> dict[str, Path]:
    tables = [path for path in sorted(folder.iterdir()) if path.is_file() and is_table_name(path)]
    found = {}
    for split, names in _SPLITS.items():
        paths = [it for it in tables if Path(it.name.lower().removesuffix(".gz")).stem in names]
        if len(paths) > 1:
            both = f"{paths[0].name} and {paths[1].name}"
            raise InputError(f"{both} could each be the {split} split. Keep one.", folder)
        if paths:
            found[split] = paths[0]
    return found
