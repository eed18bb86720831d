"""The page that `classify` and `extract` write, for one paper or for many."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from citeprompt.report.mention import Mention
from citeprompt.report.overview import OTHER_SECTION, Overview, overview_of
from citeprompt.report.page import COLOURS, write_page
from citeprompt.scheme import Scheme


def write_citations_page(
    rows: Iterable[Mapping[str, Any]], scheme: Scheme | None, path: Path
) -> None:
    """Write a page of citation rows. Without a scheme, they are taken to have no intents."""
    overview = overview_of(rows, scheme)
    colours = _colours(overview)
    # The first few papers of a large corpus would say nothing about it.
    listed = overview.papers <= 1 or overview.rows == len(overview.mentions)
    write_page(
        "citations.html",
        path,
        title=overview.title,
        overview=overview,
        colours=colours,
        legend=_legend(colours),
        passages=_passages(overview.mentions) if listed else {},
        pieces=_pieces,
        OTHER_SECTION=OTHER_SECTION,
    )


def _colours(overview: Overview) -> dict[str, int]:
    """Each label's colour. Where there are too few, the rarest labels share the last."""
    labels = overview.labels
    if len(labels) > COLOURS:
        labels = sorted(labels, key=lambda label: -overview.intents[label])
    return {label: min(place, COLOURS - 1) for place, label in enumerate(labels)}


def _legend(colours: Mapping[str, int]) -> list[tuple[str, list[str]]]:
    """For each colour in turn, its name and its labels."""
    sharing = defaultdict(list)
    for label, colour in colours.items():
        sharing[colour].append(label)
    return [(it[0] if len(it) == 1 else f"{len(it)} others", it) for it in sharing.values()]


def _passages(mentions: Iterable[Mention]) -> dict[tuple[str, str], dict[str, list[Mention]]]:
    """Mentions by paper and heading, then by sentence, in reading order."""
    passages: dict[tuple[str, str], dict[str, list[Mention]]] = {}
    for it in mentions:
        if it.text.strip():
            heading = it.heading or (it.section or "").capitalize()
            passages.setdefault((it.paper, heading), {}).setdefault(it.text, []).append(it)
    return passages


def _pieces(text: str, mentions: Sequence[Mention]) -> Iterator[tuple[str, str | None]]:
    """A sentence cut at its markers. Each marker has the commonest intent of its works."""
    markers: defaultdict[tuple[int, int], Counter[str]] = defaultdict(Counter)
    for it in mentions:
        if it.span and it.intent:
            markers[it.span][it.intent] += 1
    done = 0
    for start, end in sorted(markers):
        if end > done:  # markers may overlap, as in "Author (2019, 2020)"
            yield text[done:start], None
            yield text[max(start, done) : end], markers[start, end].most_common(1)[0][0]
            done = end
    yield text[done:], None
