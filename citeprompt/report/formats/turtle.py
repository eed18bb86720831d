"""CiTO as Turtle, in the shape of the OpenCitations Data Model."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import IO, Any
from urllib.parse import quote

from citeprompt.data.columns import Row, standard_rows
from citeprompt.data.table import Columns
from citeprompt.files import fingerprint
from citeprompt.report.formats.cells import as_json
from citeprompt.report.tally import doi_of, work_name
from citeprompt.scheme import Scheme

_PREFIXES = {
    "c4o": "http://purl.org/spar/c4o/",
    "cito": "http://purl.org/spar/cito/",
    "dcterms": "http://purl.org/dc/terms/",
    "doco": "http://purl.org/spar/doco/",
    "oa": "http://www.w3.org/ns/oa#",
    "prism": "http://prismstandard.org/namespaces/basic/2.0/",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}


def write(rows: Iterable[Row], columns: Columns, scheme: Scheme | None, file: IO[bytes]) -> None:
    file.writelines(f"@prefix {name}: <{iri}> .\n".encode() for name, iri in _PREFIXES.items())
    properties = {label.name: label.cito for label in scheme.labels} if scheme else {}
    numbered = enumerate(standard_rows(rows, columns))
    # What is said of a work is said once for each citing paper, so memory stays flat.
    for _, paper in groupby(numbered, lambda it: it[1]["paper"] or it[0]):
        said = set()
        for number, row in paper:
            citing, cited = _citing(row) or f"_:paper{number}", _cited(row) or f"_:work{number}"
            cito = properties.get(row.get("intent", ""))
            facts = [fact for fact in _facts(row, citing, cited, cito) if fact not in said]
            said.update(facts)
            file.write("\n".join(["", *facts, _annotation(row, citing, cited, cito), ""]).encode())


def _facts(row: Row, citing: str, cited: str, cito: str | None) -> Iterator[str]:
    yield f"{citing} cito:cites {cited} ."
    if cito:
        yield f"{citing} cito:{cito} {cited} ."
    if row["reference_title"]:
        yield f"{cited} dcterms:title {_literal(row['reference_title'])} ."
    for work, year in ((citing, row["paper_year"]), (cited, row["reference_year"])):
        if year and year > 0:
            yield f'{work} prism:publicationDate "{year:04}"^^xsd:gYear .'


def _annotation(row: Row, citing: str, cited: str, cito: str | None) -> str:
    """The link from a marker in its sentence to the citation that it makes."""
    body = ["a cito:Citation", f"cito:hasCitingEntity {citing}", f"cito:hasCitedEntity {cited}"]
    if cito:  # CiTO spells the property with z, and OpenCitations' own library with s
        body += [f"cito:hasCitationCharacteri{letter}ation cito:{cito}" for letter in "zs"]
    if row.get("intent"):
        body.append(f"rdfs:label {_literal(row['intent'])}")
    target = ["a c4o:InTextReferencePointer"]
    if row["start"] is not None:
        target.append(f"c4o:hasContent {_literal(row['text'][row['start'] : row['end']])}")
    target.append(f"c4o:hasContext [ a doco:Sentence ; c4o:hasContent {_literal(row['text'])} ]")
    return f"[] a oa:Annotation ;\n  oa:hasBody {_node(body)} ;\n  oa:hasTarget {_node(target)} ."


def _citing(row: Row) -> str | None:
    paper = row["paper"] or ""
    named_by_doi = paper.startswith(("10.", "doi:", "https://doi.org/"))
    if doi := doi_of(row.get("paper_doi")) or (named_by_doi and doi_of(paper)):
        return _iri("https://doi.org/", doi)
    return _iri("urn:citeprompt:paper:", paper) if paper else None


def _cited(row: Row) -> str | None:
    if doi := doi_of(row["reference_doi"]):
        return _iri("https://doi.org/", doi)
    if name := work_name(row["reference_title"], row["reference_year"]):
        return _iri("urn:citeprompt:work:", fingerprint(name))
    if row["paper"] and row["reference_id"]:
        return _iri("urn:citeprompt:work:", fingerprint(row["paper"], row["reference_id"]))
    return None


def _iri(base: str, name: str) -> str:
    return f"<{base}{quote(name, safe='/:;()')}>"


def _node(statements: list[str]) -> str:
    return "[ " + " ;\n    ".join(statements) + " ]"


def _literal(text: Any) -> str:
    return as_json(str(text)).decode()  # every escape of JSON's is one of Turtle's
