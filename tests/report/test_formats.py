import csv
import json
import random
from datetime import datetime

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl import load_workbook
from rdflib import RDF, Graph, Literal, Namespace, URIRef

from citeprompt.data.table import open_table, survey
from citeprompt.errors import InputError
from citeprompt.report.formats import TABLES, write_rows
from citeprompt.report.tally import Tally
from citeprompt.scheme import load_scheme

CITO, C4O = Namespace("http://purl.org/spar/cito/"), Namespace("http://purl.org/spar/c4o/")
AWKWARD = [
    "=1+1",
    "= 3 in all runs [2].",
    '=HYPERLINK("http://127.0.0.1")',
    "'=already quoted",
    "@SUM(1)",
    "- a list item",
    "+2 points",
    "-3.5",
    "@@CITATION did",
    "'tis",
    "NA",
    " spaced ",
    'say "hi", \\ """',
    "a\rb\r\nc\nd\te",
    "nul\0 form\x0c _x0041_ \u2028 \x85 é 🙂",
    "<r><t>rich</t></r>",
]


def save(rows, path, scheme=None):
    write_rows(rows, survey(rows)[0], path, scheme)
    return path


def read(path):
    return [row for _, row in open_table(path).rows()]


@pytest.mark.parametrize("format", TABLES)
def test_rows_come_back_unchanged(tmp_path, format):
    chance = random.Random(0)
    noise = ["".join(chance.choices("'=+-@\",;\t\r\n 1.a_x", k=6)) + "z" for _ in range(300)]
    rows = [
        {"text": text, "n": place, "share": place / 8, "=odd": None, "code": "007"}
        for place, text in enumerate(AWKWARD + noise)
    ]
    assert read(save(rows, tmp_path / f"rows.{format}")) == rows


@pytest.mark.parametrize("format", TABLES)
def test_no_rows_make_a_valid_file(tmp_path, format):
    path = tmp_path / f"rows.{format}"
    write_rows([], {"text": str, "start": int}, path)
    if "json" in format:
        assert json.loads(path.read_text() or "[]") == []
    else:
        assert (list(open_table(path).columns), read(path)) == (["text", "start"], [])


def test_spreadsheets_get_no_formulas(tmp_path):
    rows = [{"text": text} for text in AWKWARD]
    cells = [it for (it,) in load_workbook(save(rows, tmp_path / "t.xlsx")).active.iter_rows()]
    assert {cell.data_type for cell in cells} == {"s"}
    with save(rows, tmp_path / "t.csv").open(newline="", encoding="utf-8") as file:
        written = [text for (text,) in csv.reader(file)][1:]
    assert written == [f"'{text}" for text in AWKWARD[:7]] + AWKWARD[7:]


def test_a_json_line_is_one_line_to_every_reader(tmp_path):
    path = save([{"text": text} for text in AWKWARD], tmp_path / "t.jsonl")
    assert len(path.read_text(encoding="utf-8").splitlines()) == len(AWKWARD)


def test_parquet_types_hold_for_late_and_mixed_values(tmp_path):
    rows = [{"text": "a", "ids": [], "at": 1, "any": 1}] * 3 + [
        {"text": "b", "ids": ["x"], "at": 1.5, "any": {"k": 2}, "late": True}
    ]
    last = pq.read_table(save(rows, tmp_path / "t.parquet")).to_pylist()[-1]
    assert last == rows[-1] | {"any": '{"k":2}'}


def test_parquet_keeps_the_types_of_parquet(tmp_path):
    columns = {"n": pa.array([1], pa.int8()), "on": [datetime(2020, 1, 2)], "in": [{"a": [1]}]}
    pq.write_table(given := pa.table({"text": ["a"], **columns}), tmp_path / "in.parquet")
    table = open_table(tmp_path / "in.parquet")
    for format in TABLES:
        write_rows(read(table.path), table.columns, tmp_path / f"out.{format}")
    assert pq.read_table(tmp_path / "out.parquet").equals(given)
    assert pd.read_csv(tmp_path / "out.csv").loc[0, "in"] == '{"a":[1]}'


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = save([{"text": "old"}], tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="row 1 has a cell longer"):
        save([{"text": "a" * 40_000}], path)
    assert (list(tmp_path.iterdir()), read(path)) == ([path], [{"text": "old"}])


def test_turtle_is_cito_by_doi(tmp_path):
    cited = {"reference_doi": "https://doi.org/10.1000/A<b>#c", "reference_title": 'A "title"\\'}
    first = {"paper": "my paper.pdf", "paper_doi": "10.1000/citing", "start": 4, "end": 7}
    rows = [{"text": "See [1].", "intent": "method"} | first | cited]
    rows += [{"text": text, "intent": "result", "paper": text} for text in AWKWARD]
    graph = Graph().parse(save(rows, tmp_path / "t.ttl", load_scheme("scicite")))
    citing = URIRef("https://doi.org/10.1000/citing")
    work = URIRef("https://doi.org/10.1000/a%3Cb%3E%23c")
    assert set(graph.predicates(citing, work)) == {CITO.cites, CITO.usesMethodIn}
    citation = graph.value(predicate=CITO.hasCitedEntity, object=work)
    assert graph.value(citation, CITO.hasCitationCharacterization) == CITO.usesMethodIn
    assert len(set(graph.subjects(RDF.type, CITO.Citation))) == len(rows)
    contents = set(graph.objects(predicate=C4O.hasContent))
    assert contents == set(map(Literal, [*AWKWARD, "See [1].", "[1]", "@@CITATION"]))


def test_works_are_joined_by_doi_else_by_title_and_year():
    tally = Tally(["background", "method"])
    names = ("paper", "intent", "reference_title", "reference_year", "reference_doi")
    for cells in [
        ("a", "method", "Café nets.", "2019.0", None),
        ("b", "method", "CAFE-NETS", 2019, "10.1000/X"),
        ("b", "method", "Nets (abridged)", None, "https://doi.org/10.1000/x"),
        ("c", "background", None, None, "doi:10.1000/x"),
        ("c", "background", "Café nets", 2020, "NA"),
        ("c", "background", None, None, None),
        ("c", None, "No text", 2001, None),
    ]:
        tally.add(dict(zip(names, cells, strict=True)))
    joined, later = tally.works()
    assert (joined.title, joined.year, joined.doi) == ("Café nets.", 2019, "10.1000/x")
    assert joined.counts == {"background": 1, "method": 3}
    assert joined.papers == {"background": ["c"], "method": ["a", "b"]}
    assert (later.year, later.doi, later.citing) == (2020, None, 1)
