"""Score the PDF reader against the same papers' JATS, LaTeX or TEI. docs/pdf.md has the method."""

import argparse
import re
import time
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from pathlib import Path

from citeprompt.citation import Citation
from citeprompt.papers.citations import citations_of
from citeprompt.papers.pdf import read_pdf
from citeprompt.papers.pdf.lines import fold
from citeprompt.papers.read import read_papers

ALIKE = 0.8


def likeness(one: Sequence[str], other: Sequence[str]) -> float:
    return SequenceMatcher(None, one, other, autojunk=False).ratio()


def words(citation: Citation) -> list[str]:
    """Without digits and markers' punctuation, which each format writes in its own way."""
    return [fold(word) for word in re.findall(r"[^\W\d]{2,}", citation.text)]


def same_work(found: Citation, true: Citation) -> bool:
    if found.reference_doi and found.reference_doi.lower() == (true.reference_doi or "").lower():
        return True
    if not true.reference_title:
        return found.reference_year == true.reference_year
    return likeness(fold(found.reference_title or ""), fold(true.reference_title)) >= ALIKE


def pairs_of(citations: Iterable[Citation]) -> list[Citation]:
    """One citation for each (sentence, reference) pair."""
    return list({(c.text, c.reference_id): c for c in citations if c.reference_id}.values())


def match(found: Sequence[Citation], truth: Sequence[Citation]) -> list[tuple[Citation, Citation]]:
    unmatched = {citation: words(citation) for citation in found}
    matches = []
    for true in truth:
        its_words = words(true)
        scores = {
            citation: likeness(sentence, its_words)
            for citation, sentence in unmatched.items()
            if 2 * len(set(sentence) & set(its_words)) >= len(set(sentence))
            and same_work(citation, true)
        }
        best = max(scores, key=scores.__getitem__, default=None)
        if best and scores[best] >= ALIKE:
            matches.append((best, true))
            del unmatched[best]
    return matches


def truth_for(pdf: Path, samples: Path) -> Path | None:
    others = (
        path for kind in ("jats", "latex", "tei") for path in samples.glob(f"{kind}/{pdf.stem}*")
    )
    return next(others, None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path, help="a folder with pdf/, and jats/, latex/ or tei/")
    parser.add_argument("--model", help="also compare this model's intents for the two forms")
    parser.add_argument("--errors", action="store_true", help="list the unmatched pairs")
    options = parser.parse_args()
    pdfs = sorted(options.samples.glob("pdf/*.pdf"))
    if not pdfs:
        parser.error(f"there are no PDFs in {options.samples / 'pdf'}")
    model = None
    if options.model:
        from citeprompt.inference.load import load_model

        model = load_model(options.model)

    print(f"{'paper':20} truth  pairs  precision  recall  CPU s" + "  same intent" * bool(model))
    for pdf in pdfs:
        data, started = pdf.read_bytes(), time.process_time()
        found = pairs_of(citations_of(read_pdf(data, pdf.name)))
        seconds = time.process_time() - started
        source = truth_for(pdf, options.samples)
        if not source:
            print(f"{pdf.stem:20} {'none':5} {'':25} {seconds:6.2f}")
            continue
        truth = pairs_of([c for paper in read_papers(source) for c in citations_of(paper)])
        matches = match(found, truth)
        row = (
            f"{pdf.stem:20} {source.parent.name:5} {len(truth):6} "
            f"{len(matches) / max(len(found), 1):10.1%} {len(matches) / max(len(truth), 1):7.1%} "
            f"{seconds:6.2f}"
        )
        if model and matches:
            ours, theirs = (model.predict_proba(side) for side in zip(*matches, strict=True))
            row += f" {(ours.argmax(axis=1) == theirs.argmax(axis=1)).mean():12.1%}"
        print(row)
        if options.errors:
            for side, (what, citations) in enumerate([("extra", found), ("missed", truth)]):
                matched = {pair[side] for pair in matches}
                for citation in (c for c in citations if c not in matched):
                    print(f"  {what}: {citation.reference_title} | {citation.text}")


if __name__ == "__main__":
    main()
