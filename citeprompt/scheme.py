"""A scheme: the labels, and for each its anchor words, sections and cues."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from citeprompt.errors import InputError, choices
from citeprompt.files import FORMAT_VERSION, PathName, check_format, read_text
from citeprompt.sections import SECTIONS, section_of
from citeprompt.shipped import find, shipped

MAX_LABELS = 100
_JOINING_WORDS = {"a", "an", "and", "as", "by", "for", "in", "of", "on", "or", "the", "to", "with"}


@dataclass(frozen=True)
class Label:
    name: str
    anchors: tuple[str, ...] = ()
    sections: tuple[str, ...] = ()
    cues: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    cito: str | None = None

    @property
    def words(self) -> tuple[str, ...]:
        """The anchors or, where there are none, the words of the name."""
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.name).lower()
        named = [word for word in re.findall(r"[^\W_]+", spaced) if word not in _JOINING_WORDS]
        return self.anchors or tuple(named) or (self.name,)


@dataclass(frozen=True)
class Scheme:
    name: str
    labels: tuple[Label, ...]

    @cached_property
    def names(self) -> list[str]:
        return [label.name for label in self.labels]

    def match(self, spelling: object) -> str | None:
        """The name of the label that `spelling` means, in any letter case or by an alias."""
        return self._spellings.get(label_key(spelling))

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {label_key(s): it.name for it in self.labels for s in (*it.aliases, it.name)}

    def to_dict(self) -> dict[str, Any]:
        """The scheme as its file holds it; `parse_scheme` is the inverse."""
        labels = {
            label.name: {key: it for key, it in asdict(label).items() if it and key != "name"}
            for label in self.labels
        }
        return {"format_version": FORMAT_VERSION, "name": self.name, "labels": labels}


def label_key(spelling: object) -> str:
    """What two spellings of one label share. A spreadsheet saves the label 3 as 3.0."""
    text = re.sub(r"(?<=\d)\.0+$", "", str(spelling).strip().casefold())
    return re.sub(r"(?<=\w)[\s_-]+(?=\w)", "", text)


def load_scheme(name: PathName | Scheme) -> Scheme:
    """Read a scheme file, or the built-in scheme of that name."""
    if isinstance(name, Scheme):
        return name
    path = find(name, "scheme", "verbalizers", ".toml")
    text = read_text(path)
    try:
        return parse_scheme(tomllib.loads(text), path)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = ' Use straight quotes (").' if re.search("[“”‘’]", text) else ""
        raise InputError(f"this is not valid TOML: {error}.{hint}", path) from None


def built_in_schemes() -> dict[str, Scheme]:
    return {path.stem: load_scheme(path) for path in sorted(shipped("verbalizers").glob("*.toml"))}


def scheme_from_names(names: Iterable[str]) -> Scheme:
    """A scheme of bare labels, each spelt as it first appears."""
    spelt: dict[str, str] = {}
    for name in names:
        spelt.setdefault(label_key(name), name.strip())
    return Scheme("custom", tuple(Label(spelt[key]) for key in sorted(spelt)))


def parse_scheme(stored: Mapping[str, Any], path: Path) -> Scheme:
    stored = _known_keys(stored, ("format_version", "name", "labels"), "the file", path)
    tables = stored.get("labels")
    if isinstance(tables, list):
        tables = {str(name): {} for name in tables}
    if not isinstance(tables, dict) or not 2 <= len(tables) <= MAX_LABELS:
        raise InputError(
            f"a scheme needs 2 to {MAX_LABELS} labels, each a table such as [labels.method].", path
        )
    labels = tuple(_parse_label(name.strip(), table, path) for name, table in tables.items())
    owners: dict[str, Label] = {}
    for label in labels:
        for spelling in (label.name, *label.aliases):
            if (owner := owners.setdefault(label_key(spelling), label)) is not label:
                raise InputError(
                    f"{spelling!r} spells both {owner.name!r} and {label.name!r}. Rename one.", path
                )
    return Scheme(str(stored.get("name", path.stem)), labels)


def _parse_label(name: str, table: object, path: Path) -> Label:
    place = f"[labels.{name}]"
    if not name or not isinstance(table, dict):
        raise InputError(f"write each label as a table with a name, such as {place}.", path)
    table = _known_keys(table, [field.name for field in fields(Label)[1:]], place, path)

    def strings(key: str) -> tuple[str, ...]:
        value = table.get(key, ())
        values = value.split(",") if isinstance(value, str) else value
        if not isinstance(values, list | tuple) or not all(type(v) in (str, int) for v in values):
            raise InputError(f'{key} in {place} must be a list, such as ["one", "two"].', path)
        return tuple(dict.fromkeys(filter(None, (str(v).strip() for v in values))))

    sections = []
    for given in strings("sections"):
        if (section := section_of(given)) is None:
            hint = choices(given, SECTIONS)
            raise InputError(f"{given!r} in {place} is not a section. {hint}", path)
        sections.append(section)
    cito = str(table.get("cito", "")).strip().removeprefix("cito:") or None
    if cito and not re.fullmatch(r"[A-Za-z]+", cito):
        raise InputError(f'cito in {place} must be a CiTO property, such as "extends".', path)
    unique = tuple(dict.fromkeys(sections))
    return Label(name, strings("anchors"), unique, strings("cues"), strings("aliases"), cito)


def _known_keys(
    table: Mapping[str, Any], known: Iterable[str], place: str, path: Path
) -> dict[str, Any]:
    lowered = {key.strip().lower(): value for key, value in table.items()}
    check_format(lowered, "scheme", path)  # before the keys, which a later version may add to
    for key in sorted(lowered.keys() - set(known)):
        raise InputError(f"{place} has an unknown key {key!r}. {choices(key, known)}", path)
    return lowered
