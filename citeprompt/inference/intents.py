"""Adding a model's intents to rows."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from citeprompt.citation import Citation
from citeprompt.data.columns import Row, citation_reader, column_key
from citeprompt.data.table import Columns, in_chunks
from citeprompt.errors import InputError
from citeprompt.files import PathName, fingerprint, read_json
from citeprompt.inference.load import load_model, model_folder
from citeprompt.inference.reading import Reading
from citeprompt.inference.workers import Mapper
from citeprompt.model import MANIFEST, Model, Scores
from citeprompt.scheme import Scheme

_CHUNK = 2000  # citations; enough for the model to sort by length
_LOADING = threading.Lock()


@dataclass(frozen=True)
class Remote:
    """A model as a worker gets it: by name, to load once."""

    name: str
    identity: str

    def load(self) -> Model:
        with _LOADING:
            return _load(self)

    def predict_proba(self, citations: Sequence[Citation]) -> Scores:
        return self.load().predict_proba(citations)


@lru_cache(maxsize=1)
def _load(remote: Remote) -> Model:
    if identity_of(remote.name) != remote.identity:
        raise InputError("a worker's copy of this model differs from yours.", remote.name)
    return load_model(remote.name)


def identity_of(model: Model | PathName) -> str:
    """A key that changes with anything that changes the model's answers."""
    if isinstance(model, Model):
        with TemporaryDirectory(prefix="citeprompt-") as scratch:
            model.save(Path(scratch) / "model", card="")
            return identity_of(Path(scratch) / "model")
    manifest = read_json(model_folder(model) / MANIFEST)
    return fingerprint(*(manifest[key] for key in ("kind", "scheme", "temperature", "sha256")))


def intent_columns(scheme: Scheme) -> Columns:
    return {"intent": str, "confidence": float} | {f"p_{name}": float for name in scheme.names}


def displaced(columns: Iterable[str], scheme: Scheme) -> dict[str, str]:
    """New names for the input's columns that bear one of ours."""
    ours = set(map(column_key, intent_columns(scheme)))
    taken = set(map(column_key, columns)) | ours
    renamed = {}
    for name in columns:
        if column_key(name) in ours:
            new = f"input_{name.strip()}"
            while column_key(new) in taken:
                new = f"input_{new}"
            renamed[name] = new
            taken.add(column_key(new))
    return renamed


def with_intents(
    readings: Iterable[Reading],
    model: Model,
    renamed: dict[str, str],
    remote: tuple[Mapper, Remote] | None = None,
) -> Iterator[Row]:
    """Each row with its intent and probabilities. The model runs on a cluster if it is `remote`."""
    waiting: deque[list[Row]] = deque()

    def chunks() -> Iterator[list[Citation]]:
        for chunk in in_chunks(_with_citations(readings), _CHUNK):
            waiting.append([row for row, _ in chunk])
            yield [citation for _, citation in chunk]

    mapper, predictor = remote or (map, model)
    names, added = model.scheme.names, list(intent_columns(model.scheme))
    for scores in mapper(predictor.predict_proba, chunks()):
        if scores is None:
            raise InputError("workers keep dying as they classify. Give them more memory.")
        rounded = scores.astype(float).round(6).tolist()
        for row, best, shares in zip(waiting.popleft(), scores.argmax(1), rounded, strict=True):
            for old, new in renamed.items():
                row[new] = row.pop(old, None)
            if (confidence := shares[best]) == confidence:
                row.update(zip(added, (names[best], confidence, *shares), strict=True))
            else:  # no text
                row.update(dict.fromkeys(added))
            yield row


def _with_citations(readings: Iterable[Reading]) -> Iterator[tuple[Row, Citation]]:
    for shard, rows, _ in readings:
        read = citation_reader(tuple(shard.columns))
        for row in rows:
            yield row, read(row)
