"""Verbalizer files, in the two forms that OpenPrompt reads: JSON, and one line a label."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from citeprompt.errors import InputError, choices
from citeprompt.files import PathName, check_format, read_json, read_text, write_json, write_text
from citeprompt.scheme import Scheme
from citeprompt.shipped import find

LabelWords = dict[str, list[str]]  # in the scheme's order; a label's first word is its head word

MAX_WORDS = 20_000  # a label
MAX_WORD_LENGTH = 100
_SEPARATOR = re.compile(r"[,;\t]")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff]")
_Row = tuple[list[str], int]  # a line's words, and its number
_Entry = tuple[str, list[str], int | None]  # a label as it is spelt, its words, and its line


def load_label_words(name: PathName, scheme: Scheme) -> LabelWords:
    """Read a verbalizer file, or the built-in verbalizer of that name."""
    path = find(name, "verbalizer", "verbalizers", ".json")
    text = read_text(path)
    if path.suffix.lower() == ".json" or text.lstrip().startswith(("{", "[")):
        entries = _json_entries(path)
    else:
        entries = _line_entries(_rows(text, scheme), scheme, path)
    found: LabelWords = {}
    for spelling, words, line in entries:
        if (label := scheme.match(spelling)) is None:
            raise InputError(
                f"{spelling!r} is not a label of the scheme {scheme.name}. Rename it, or give the "
                f"verbalizer's own --scheme. {choices(spelling, scheme.names)}",
                path,
                line,
            )
        if label in found:
            raise InputError(f"the label {label!r} stands twice. Join its lists.", path, line)
        found[label] = _checked(label, words, path, line)
    if missing := [label for label in scheme.names if label not in found]:
        raise InputError(
            f"it has no words for {', '.join(missing)} of the scheme {scheme.name}. Add them, or "
            "give the verbalizer's own --scheme.",
            path,
        )
    return {label: found[label] for label in scheme.names}


def save_label_words(words: LabelWords, path: PathName) -> None:
    """Write JSON, or one line a label where the name ends in .txt."""
    path = Path(path)
    check_ending(path)
    if path.suffix.lower() == ".json":
        write_json(path, words)
        return
    for word in (word for listed in words.values() for word in listed):
        if re.search(r'[,;:\t\n"“”]|^[\[{]', word):
            raise InputError(f"a line of words can't hold {word!r}. Write a .json file.", path)
    write_text(path, "".join(",".join(listed) + "\n" for listed in words.values()))


def check_ending(path: Path) -> None:
    if path.suffix.lower() not in (".json", ".txt"):
        raise InputError("a verbalizer is written to a file that ends in .json or .txt.", path)


def _json_entries(path: Path) -> list[_Entry]:
    read_json(path)  # names the line of a syntax error
    stored = json.loads(read_text(path), object_pairs_hook=tuple)  # a label may stand twice
    if isinstance(stored, list) and len(stored) == 1:  # OpenPrompt's list of verbalizers
        stored = stored[0]
    if not isinstance(stored, tuple):
        raise InputError('write one JSON object, such as {"method": ["method", "tool"]}.', path)
    check_format(dict(stored), "verbalizer", path)
    entries: list[_Entry] = []
    for label, words in stored:
        if label == "format_version":
            continue
        listed = _SEPARATOR.split(words) if isinstance(words, str) else words
        if not isinstance(listed, list) or not all(isinstance(w, str | None) for w in listed):
            raise InputError(f'the words of {label!r} must be a list, such as ["a", "b"].', path)
        entries.append((label, _stripped(listed), None))
    return entries


def _rows(text: str, scheme: Scheme) -> list[_Row]:
    rows = []
    for line, written in enumerate(text.split("\n"), 1):
        # A spreadsheet puts quotes around a cell, and a word processor curls them.
        if cells := _stripped(cell.strip().strip('"“”') for cell in _SEPARATOR.split(written)):
            rows.append((cells, line))
    above, last = rows[: -len(scheme.labels)], rows[-len(scheme.labels) :]
    # Only lines that name every label tell a title from the words of one label too many.
    titled = all(len(cells) == 1 and " " in cells[0] for cells, _ in above)
    heads = {scheme.match(cells[0].partition(":")[0]) for cells, _ in last}
    return last if titled and heads == set(scheme.names) else rows


def _line_entries(rows: list[_Row], scheme: Scheme, path: Path) -> list[_Entry]:
    """Lines are in the scheme's order, unless each begins with its label's name."""
    if rows and all(":" in cells[0] for cells, _ in rows):  # "method: technique, procedure"
        split = [(cells[0].partition(":"), cells[1:], line) for cells, line in rows]
        return [(it[0].strip(), _stripped([it[2], *rest]), line) for it, rest, line in split]
    if len(rows) > 1 and _is_header(rows[0][0], scheme) and not scheme.match(rows[1][0][0]):
        raise InputError(
            "the labels head columns here. Give each label a line of its own.", path, rows[0][1]
        )
    if len(rows) != len(scheme.labels):
        raise InputError(
            f"it has {len(rows)} lines of words, and the scheme {scheme.name} has "
            f"{len(scheme.labels)} labels. Write one line for each of {', '.join(scheme.names)}, "
            "in that order, or give the verbalizer's own --scheme.",
            path,
        )
    named = [
        label.name if cells[0] == label.words[0] else scheme.match(cells[0])
        for label, (cells, _) in zip(scheme.labels, rows, strict=True)
    ]
    labels = [str(name) for name in named] if set(named) == set(scheme.names) else scheme.names
    for label, name, (cells, line) in zip(labels, named, rows, strict=True):
        # A label's name that heads another's line, and not its own, shows lines out of order.
        if name not in (None, label) and named.count(name) == 1:
            raise InputError(
                f"this line stands for {label!r} but begins with {cells[0]!r}. Put the lines in "
                f"the order {', '.join(scheme.names)}, or begin each with its label and a colon.",
                path,
                line,
            )
    return [(label, cells, line) for label, (cells, line) in zip(labels, rows, strict=True)]


def _is_header(cells: list[str], scheme: Scheme) -> bool:
    return len(cells) == len(scheme.names) and set(map(scheme.match, cells)) == set(scheme.names)


def _stripped(words: Iterable[str | None]) -> list[str]:
    return [word.strip() for word in words if word and word.strip()]


def _checked(label: str, words: list[str], path: Path, line: int | None) -> list[str]:
    unique = list(dict.fromkeys(words))
    if not 1 <= len(unique) <= MAX_WORDS:
        raise InputError(
            f"{label!r} has {len(unique):,} words. Give it 1 to {MAX_WORDS:,}.", path, line
        )
    for word in unique:
        if len(word) > MAX_WORD_LENGTH or _UNPRINTABLE.search(word):
            raise InputError(
                f"{word[:40]!r} under {label!r} is no word. Write words of at most "
                f"{MAX_WORD_LENGTH} printable characters, with commas between them.",
                path,
                line,
            )
    return unique
