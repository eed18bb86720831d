"""Rebuild the shipped embeddings, verbalizers, support set and their credits.

    python scripts/build_verbalizers.py CORPUS

CORPUS holds the papers that verbalizers/CREDITS.md lists, as S2ORC JSON Lines. ACL Anthology papers
from before 2016 are passed over, as their licence forbids commercial use.
"""

import argparse
import json
import logging
import re
import textwrap
from pathlib import Path

from citeprompt.files import fingerprint, write_text
from citeprompt.papers.citations import citations_of
from citeprompt.papers.paper import Paper
from citeprompt.papers.read import read_papers
from citeprompt.progress import log
from citeprompt.scheme import built_in_schemes
from citeprompt.verbalizer.embeddings import EMBEDDINGS_FILE, save_embeddings, train_embeddings
from citeprompt.verbalizer.expand import expand
from citeprompt.verbalizer.label_words import save_label_words
from citeprompt.verbalizer.sample import sample_sections
from citeprompt.verbalizer.support import SUPPORT_FILE, SUPPORT_SIZE, draw_support

ROOT = Path(__file__).parents[1]
ANTHOLOGY_ID = re.compile(r"[A-Z]\d\d-\d{4}")
FIRST_CC_BY_YEAR = 2016
SUPPORT_KEYS = ("text", "start", "end", "heading", "section", "paper")
CREDITS = """\
# Credits

The anchors and sections of the schemes are those of Lahiri, Sanyal and Mukherjee, "CitePrompt:
Using Prompts to Identify Citation Intent in Scientific Papers" (JCDL 2023).

The word lists in this folder and the vectors in `citeprompt/shipped/embeddings.npz` are derived
from the text of the papers below. `citeprompt/shipped/support.jsonl` quotes {support} of their
sentences, each with its paper's identifier. The papers remain their authors' work. The text was
converted from PDF or XML, and may differ from what was published.

## {acl_count:,} papers of ACL and EMNLP, 2016 to 2018

Under [CC BY 4.0](https://creativecommons.org/licenses/by/4.0/). Parsed by Caragea, Uban and Dinu
for "The Myth of Double-Blind Review Revisited: ACL vs. EMNLP" (EMNLP 2019), and published at
github.com/ananana/scientific_authorship_data. Each paper and its authors are at
`https://aclanthology.org/IDENTIFIER`.

{acl}

## {other_count:,} articles in biomedicine and general science

Each under the [CC BY](https://creativecommons.org/licenses/by/4.0/) licence that it states, or in
the public domain. From PLOS's starter corpus (github.com/PLOS/allofplos) and the University of
Colorado's CRAFT corpus (github.com/UCDenver-ccp/CRAFT). Listed by DOI, where there is one.

{other}
"""


def is_open(identifier: str, year: int | None) -> bool:
    return not ANTHOLOGY_ID.fullmatch(identifier) or (year or 0) >= FIRST_CC_BY_YEAR


def open_papers(corpus: Path) -> list[Paper]:
    """The CC BY papers, in an order that mixes years and fields whatever the files' order is."""
    papers = (paper for paper in read_papers([corpus]) if is_open(paper.id, paper.year))
    return sorted(papers, key=lambda paper: fingerprint(paper.id))


def credits(papers: list[Paper]) -> str:
    acl = sorted(paper.id for paper in papers if ANTHOLOGY_ID.fullmatch(paper.id))
    other = sorted({paper.id for paper in papers} - set(acl))
    return CREDITS.format(
        support=SUPPORT_SIZE,
        acl_count=len(acl),
        acl=textwrap.fill(", ".join(acl), 100, break_on_hyphens=False),
        other_count=len(other),
        other=textwrap.fill(", ".join(other), 100, break_on_hyphens=False),
    )


def support_lines(papers: list[Paper]) -> str:
    drawn = draw_support(it for paper in papers[:SUPPORT_SIZE] for it in citations_of(paper))
    rows = ({key: getattr(citation, key) for key in SUPPORT_KEYS} for citation in drawn)
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--out", type=Path, default=ROOT, help="in place of this checkout")
    arguments = parser.parse_args()
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    shipped, verbalizers = arguments.out / "citeprompt" / "shipped", arguments.out / "verbalizers"

    papers = open_papers(arguments.corpus)
    sample = sample_sections(papers)
    embeddings = train_embeddings(sample)
    save_embeddings(embeddings, shipped / EMBEDDINGS_FILE)
    for name, scheme in built_in_schemes().items():
        save_label_words(expand(scheme, embeddings), verbalizers / f"{name}.json")
    write_text(verbalizers / "CREDITS.md", credits(papers))
    write_text(shipped / SUPPORT_FILE, support_lines(papers))
    print(f"{len(papers):,} papers; words a section: {sample.sizes}")


if __name__ == "__main__":
    main()
