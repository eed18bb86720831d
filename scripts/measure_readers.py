"""Measure the readers on a folder of sample papers: citations found, and papers a second.

The true markers are counted here, by XPath, JSON keys and plain patterns, with none of the
readers' code. A marker is found if the citation rows hold its key as often as the source does.
"""

import argparse
import gzip
import json
import re
import tarfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from lxml import etree

from citeprompt.papers.citations import citations_of
from citeprompt.papers.read import Failure, read_source
from citeprompt.papers.sources import find_sources

Keys = list[str | None]  # None for a marker that is linked to nothing


def xml_keys(path: Path) -> tuple[str, Keys]:
    tree = etree.parse(path, etree.XMLParser(resolve_entities=False))
    if tree.getroot().tag == "article":
        name, links = "JATS", [x.get("rid") for x in tree.findall("body//xref[@ref-type='bibr']")]
    else:
        name, links = (
            "TEI",
            [x.get("target") for x in tree.findall(".//{*}body//{*}ref[@type='bibr']")],
        )
    return name, [
        key.lstrip("#") if key else None for link in links for key in (link or "").split() or [None]
    ]


def json_keys(path: Path) -> Keys:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    keys: Keys = []
    for record in map(json.loads, data.splitlines() if ".jsonl" in path.suffixes else [data]):
        if "content" in record:
            spans = json.loads(record["content"]["annotations"]["bibref"] or "[]")
            keys += [span.get("attributes", {}).get("ref_id") for span in spans]
        else:
            parse = next((record[k] for k in record if k.endswith("_parse") and record[k]), record)
            keys += [span["ref_id"] for block in parse["body_text"] for span in block["cite_spans"]]
    return keys


def latex_keys(path: Path) -> Keys:
    if path.suffix == ".tex":
        raw = {str(f.relative_to(path.parent)): f.read_bytes() for f in path.parent.rglob("*.tex")}
    else:
        with tarfile.open(path) as archive:
            raw = {
                member.name.removeprefix("./"): file.read()
                for member in archive
                if member.name.endswith(".tex") and (file := archive.extractfile(member))
            }
    files = {
        name: re.sub(r"(?<!\\)%.*", "", data.decode(errors="replace")) for name, data in raw.items()
    }

    def whole(text: str) -> str:
        return re.sub(
            r"\\input\{(.*?)(?:\.tex)?\}", lambda name: whole(files.get(f"{name[1]}.tex", "")), text
        )

    main = whole(next(text for text in files.values() if "\\documentclass" in text))
    body = main.partition("\\begin{document}")[2].partition("\\end{document}")[0]
    lists = re.findall(r"\\(?!nocite)[a-zA-Z]*[cC]ite[a-z]*\*?(?:\[.*?\]){0,2}\{([^}]*)\}", body)
    return [key.strip() for keys in lists for key in keys.split(",")]


def markdown_keys(path: Path) -> Keys:
    body = path.read_text(encoding="utf-8").split("\n---\n", 1)[-1]
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", body)
    return re.findall(r"(?<![\w/])@(\w+(?:[:-]\w+)*)", prose)


def true_keys(path: Path) -> tuple[str, Keys]:
    if path.suffix in (".xml", ".nxml"):
        return xml_keys(path)
    if {".json", ".jsonl"} & set(path.suffixes):
        return "S2ORC, doc2json", json_keys(path)
    if path.suffix == ".md":
        return "Markdown", markdown_keys(path)
    return "LaTeX", latex_keys(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path, help="a folder of papers; PDFs are passed over")
    parser.add_argument("--repeats", type=int, default=3, help="timed readings of each file")
    options = parser.parse_args()
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    seconds: dict[str, float] = defaultdict(float)
    for source in find_sources(options.samples):
        if source.path.suffix == ".pdf":
            continue
        name, keys = true_keys(source.path)
        for repeat in range(options.repeats + 1):  # the first pays for the imports
            start = time.process_time()
            papers = [paper for paper in read_source(source) if not isinstance(paper, Failure)]
            rows = [row for paper in papers for row in citations_of(paper)]
            seconds[name] += (time.process_time() - start) / options.repeats if repeat else 0
        found = Counter(keys) & Counter(row.reference_id for row in rows)
        titled = sum(row.reference_title is not None for row in rows)
        totals[name].update(
            papers=len(papers), true=len(keys), found=found.total(), rows=len(rows), titled=titled
        )
    print("| Format | Papers | Citations | Found | Rows | With a title | Papers a second |")
    print("|---|---|---|---|---|---|---|")
    for name, total in totals.items():
        print(
            f"| {name} | {total['papers']} | {total['true']} "
            f"| {total['found'] / max(total['true'], 1):.1%} | {total['rows']} "
            f"| {total['titled'] / max(total['rows'], 1):.0%} "
            f"| {total['papers'] / seconds[name]:.0f} |"
        )


if __name__ == "__main__":
    main()
