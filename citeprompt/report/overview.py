"""What the citations page and the terminal say about a stream of rows, gathered in one pass."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from citeprompt.report.mention import Mention, mention_of, section_in, text_in, year_of
from citeprompt.report.most_cited import Cited, MostCited
from citeprompt.report.tables import Table, counted, percent
from citeprompt.scheme import Scheme
from citeprompt.sections import SECTIONS

MAX_MENTIONS = 5000
OTHER_SECTION = "other"
_CITED = "citations"  # the one label under which rows with no intents are counted
_REMEMBERED_PAPERS = 100_000
_APPROXIMATE = "With so many rows, the counts of works are approximate."


@dataclass(frozen=True)
class Reference:
    """An entry of one paper's bibliography."""

    name: str
    doi: str
    intents: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Overview:
    classified: bool
    labels: Sequence[str]
    rows: int
    papers: int
    intents: Counter[str]
    by_section: Mapping[str, Counter[str]]
    by_year: Mapping[str, Counter[str]]
    mentions: Sequence[Mention]  # the first MAX_MENTIONS
    references: Mapping[str, Reference]  # by Mention.key; for one paper only
    most_cited: Mapping[str, Sequence[Cited]]  # by intent; where there are no `references`
    works_note: str

    @property
    def title(self) -> str:
        if self.papers == 1 and self.mentions[0].paper:
            return self.mentions[0].paper
        return counted(self.papers, "paper") if self.papers else counted(self.rows, "citation")

    @property
    def headline(self) -> str:
        parts = [counted(self.rows, "citation")]
        if self.references:
            parts.append(f"of {counted(len(self.references), 'reference')}")
        if self.papers:
            parts.append(f"in {self.title}")
        return " ".join(parts)

    def describe(self, intents: Counter[str]) -> str:
        """Counts in words, such as "2 method, 1 result"."""
        if not self.classified:
            return f"{intents.total():,}"
        return ", ".join(f"{count:,} {intent}" for intent, count in intents.most_common())

    def intent_table(self) -> Table:
        total = self.intents.total()
        rows = [[it, f"{n:,}", f"{percent(n / total)}%"] for it, n in self.intents.most_common()]
        note = f"{counted(self.rows - total, 'row')} had no text." if total < self.rows else ""
        return Table("", ["Intent", "Citations", "Share"], rows, note)

    def table(self, kind: str, groups: Mapping[str, Counter[str]]) -> Table:
        rows = [[name, *(f"{it[label]:,}" for label in self.labels)] for name, it in groups.items()]
        return Table(f"Citations by {kind.lower()}", [kind, *self.labels], rows)


def overview_of(rows: Iterable[Mapping[str, Any]], scheme: Scheme | None) -> Overview:
    labels = scheme.names if scheme else [_CITED]
    works = MostCited(labels)
    by_section: defaultdict[str, Counter[str]] = defaultdict(Counter)
    by_year: defaultdict[int, Counter[str]] = defaultdict(Counter)
    mentions: list[Mention] = []
    recent_papers: set[str] = set()
    count = papers = 0
    for row in rows:
        count += 1
        intent = row.get("intent") if scheme else _CITED
        if count <= MAX_MENTIONS:
            mentions.append(mention_of(row, intent))
        if (paper := text_in(row, "paper")) and paper not in recent_papers:
            if len(recent_papers) == _REMEMBERED_PAPERS:
                recent_papers.clear()  # a paper's rows come together, so none is counted twice
            recent_papers.add(paper)
            papers += 1
        if intent:
            works.add(row if scheme else {**row, "intent": intent})
            by_section[section_in(row) or OTHER_SECTION][intent] += 1
            if year := year_of(row.get("paper_year")):
                by_year[year][intent] += 1

    sections = {name: by_section[name] for name in (*SECTIONS, OTHER_SECTION) if name in by_section}
    references = _references(mentions) if papers <= 1 and count <= MAX_MENTIONS else {}
    return Overview(
        classified=scheme is not None,
        labels=labels,
        rows=count,
        papers=papers,
        intents=sum(by_section.values(), Counter()),
        by_section=sections if sections.keys() - {OTHER_SECTION} else {},
        by_year={str(year): by_year[year] for year in sorted(by_year)} if papers != 1 else {},
        mentions=mentions,
        references=references,
        most_cited={} if references else works.by_intent(),
        works_note="" if works.exact else _APPROXIMATE,
    )


def _references(mentions: Iterable[Mention]) -> dict[str, Reference]:
    references: dict[str, Reference] = {}
    for it in mentions:
        if it.key and it.intent:
            references.setdefault(it.key, Reference(it.reference, it.doi)).intents[it.intent] += 1
    return dict(sorted(references.items(), key=lambda item: -item[1].intents.total()))
