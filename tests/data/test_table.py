import gzip
import json
import random
import zipfile

import pandas as pd
import pytest
from openpyxl import Workbook

from citeprompt.citation import Citation
from citeprompt.data.columns import citation_reader
from citeprompt.data.formats import records
from citeprompt.data.objects import as_citations
from citeprompt.data.table import open_table
from citeprompt.errors import InputError

CLEAN = 'text,label,start,end\n"We use it, too [1].",method,15,18\nNA,background,,\n'
CITATIONS = [
    Citation("We use it, too [1].", 15, 18, label="method"),
    Citation("NA", label="background"),
]
RECORDS = [
    {"text": "We use it, too [1].", "label": "method", "start": 15, "end": 18},
    {"text": "NA", "label": "background", "start": None, "end": None},
]


def table(tmp_path, content, name="données à lire.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return open_table(tmp_path / name)


def citations(opened):
    read = citation_reader(tuple(opened.columns))
    return [read(row) for _, row in opened.rows()]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "text;label;start;end\nWe use it, too [1].;method;15;18\nNA;background;;\n;;;\n",
        "text\tlabel\tstart\tend\nWe use it, too [1].\tmethod\t15.0\t18.0\nNA\tbackground\tNA\tNA",
        'text, label, start, end\n"We use it, too [1].", method, 15, 18\nNA, background, , \n',
        'My "best labels,,,\nFormat,text\n\n' + CLEAN,
        CLEAN.replace("text,label", " Text ,LABEL").replace("method", " method "),
        CLEAN.replace("\n", ",\n\n  \n"),
        CLEAN.replace("background,,", "background"),
    ],
)
def test_a_csv_as_people_save_it(tmp_path, content):
    opened = table(tmp_path, content)
    assert (citations(opened), opened.size) == (CITATIONS, 2)


@pytest.mark.parametrize("name", ["t.json", "t.JSONL"])
@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS),
        "\ufeff" + json.dumps(RECORDS, indent=2),
        "\r\n\r\n".join(map(json.dumps, RECORDS)).replace("null", "NaN"),
        "\n".join(json.dumps(record, indent=1) for record in RECORDS),
        json.dumps({"version": 1, "data": RECORDS}),
        pd.DataFrame(RECORDS).to_json(),
        pd.DataFrame(RECORDS).to_json(indent=2),
    ],
)
def test_json_in_any_layout(tmp_path, content, name):
    assert citations(table(tmp_path, content, name)) == CITATIONS


def test_parquet_xlsx_and_gzip(tmp_path):
    pd.DataFrame(RECORDS).to_parquet(tmp_path / "t.parquet")
    pd.DataFrame(RECORDS).to_excel(tmp_path / "t.xlsx", startrow=2, startcol=1, index=False)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    for path in tmp_path.iterdir():
        assert citations(open_table(path)) == CITATIONS


def test_an_array_is_read_across_blocks(tmp_path, monkeypatch):
    chance = random.Random(0)
    rows = [{"text": "".join(chance.choices('a "\\],{\né', k=20)) + "."} for _ in range(40)]
    for block in (3, 7, 64):
        monkeypatch.setattr(records, "_BLOCK", block)
        opened = table(tmp_path, json.dumps(rows, indent=1), "t.json")
        assert list(opened.rows()) == [(2 + 3 * place, row) for place, row in enumerate(rows)]


def test_rows_know_their_line(tmp_path):
    opened = table(tmp_path, 'Title\ntext,label\n"two\nlines",a\n\nthird,b\n')
    assert [(line, row["text"]) for line, row in opened.rows()] == [(3, "two\nlines"), (6, "third")]


def test_a_quote_or_a_comma_can_be_plain_text(tmp_path):
    plain = table(tmp_path, 'text\tlabel\n"Deep" nets [1]\ta\n"Open quote\tb\n', "t.tsv")
    assert [it.text for it in citations(plain)] == ['"Deep" nets [1]', '"Open quote']
    alone = table(tmp_path, 'text\nOne, two; three\n"Quoted, too"\n')
    assert [it.text for it in citations(alone)] == ["One, two; three", "Quoted, too"]


def test_numbers_are_typed_only_where_nothing_is_lost(tmp_path):
    opened = table(tmp_path, "text,n,share,code,price,paper\n1,7,0.25,007,1.50,12\n2,,3.0,8,2.5,13")
    assert next(opened.rows())[1] == {
        "text": "1",
        "n": 7,
        "share": 0.25,
        "code": "007",
        "price": "1.50",
        "paper": "12",
    }


def test_a_sentence_that_pandas_saved_as_a_formula(tmp_path):
    for engine in ("openpyxl", "xlsxwriter"):
        frame = pd.DataFrame({"text": ["plain", "= 3 in all runs [2]."]})
        frame.to_excel(tmp_path / "t.xlsx", engine=engine, index=False)
        assert [it.text for it in citations(open_table(tmp_path / "t.xlsx"))] == list(frame.text)


def test_the_sheet_with_the_table_is_found(tmp_path):
    book = Workbook()
    book.active.append(["Notes"])
    for row in (["text"], ["A [1]."]):
        (book["Rows"] if "Rows" in book else book.create_sheet("Rows")).append(row)
    book.save(tmp_path / "t.xlsx")
    assert citations(open_table(tmp_path / "t.xlsx")) == [Citation("A [1].")]
    book.copy_worksheet(book["Rows"])
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="each hold a table"):
        open_table(tmp_path / "t.xlsx")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "sentence,label\na,b\n", "no text column .found 'sentence', 'label'"),
        ("t.csv", "", "the table is empty"),
        ("t.csv", "text,Text\na,b\n", "both mean 'text'"),
        ("t.csv", "text,label\na,b\none, two,b\n", "line 3: this row has more cells"),
        ("t.csv", 'text,label\na,b\n"open,b\nc,d\n', "line 3: this row can't be read"),
        ("t.csv", "text\nfine\ncafé\n".encode("cp1252"), "line 3: this is not UTF-8"),
        ("t.csv", "text\na\n".encode("utf-16"), "not UTF-8"),
        ("t.csv", "text\na\n".encode("utf-16-le"), "not UTF-8"),
        ("t.jsonl", '{"text": "a"}\n{"text": \n', "line 2: this is not valid JSON"),
        ("t.jsonl", '{"text": "a"}\n7\n', "line 2: a row must be an object"),
        ("t.jsonl", '{"text": "\\ud800"}\n', "line 1: this is not valid JSON"),
        ("t.json", '[{"text": "a"},\n{"text": "b"}', "line 2: this is not valid JSON"),
        ("t.json", "[" * 100_000, "too deep"),
        ("t.jsonl.gz", gzip.compress(b'{"text": "a"}\n' * 50)[:-9], "cut short"),
        ("t.parquet", "PAR1", "not a whole Parquet file"),
        ("t.xlsx", "text\n", "not a whole workbook"),
        ("t.ods", "", "must end in one of"),
    ],
    ids=lambda value: repr(value)[:25],
)
def test_a_bad_table_is_named_with_its_line(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        table(tmp_path, content, name)


def test_a_zip_that_is_no_workbook(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w") as archive:
        archive.writestr("a.txt", "a")
    with pytest.raises(InputError, match="not a whole workbook"):
        open_table(tmp_path / "t.xlsx")


def test_damaged_text_is_read_or_refused(tmp_path):
    chance = random.Random(1)
    samples = {"t.csv": CLEAN, "t.json": json.dumps(RECORDS, indent=1), "t.tsv": "text\tend\na\t1"}
    for _ in range(200):
        for name, sample in samples.items():
            data = bytearray(sample.encode())
            for _ in range(3):
                at = chance.randrange(len(data))
                data[at : at + chance.randrange(3)] = bytes(chance.choices(b'",\t\n\r[]{}:\0\xe91'))
            try:
                opened = table(tmp_path, bytes(data), name)
            except InputError:
                continue
            for citation in citations(opened):
                assert citation.start is None or citation.start < citation.end <= len(citation.text)


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (
            {"string": "See [1].", "citeStart": 4.0, "citeEnd": 7.0, "sectionName": "2. Methods"}
            | {"citingPaperId": "p", "label": "result", "label2": "supportive"},
            Citation("See [1].", 4, 7, "2. Methods", "methodology", "p", label="result"),
        ),
        (
            {"text": "As in A .", "cleaned_cite_text": "As in @@CITATION .", "intent": "Uses"}
            | {"cite_marker_offset": "[6, 7]", "cited_paper_title": "t"},
            Citation("As in A .", 6, 7, reference_title="t", label="Uses"),
        ),
        (
            {"citation_context": "By #AUTHOR_TAG.", "core_id": 5, "citation_class_label": 0.0},
            Citation("By #AUTHOR_TAG.", 3, 14, paper="5", label="0"),
        ),
        ({"text": "a @@CITATION", "start": 0, "end": 1}, Citation("a @@CITATION", 2, 12)),
        ({"text": "short", "start": 2, "end": 9}, Citation("short")),
        ({"text": "short", "start": 1.5, "end": "inf"}, Citation("short")),
        (
            {"text": "a", "heading": "Models", "section": "Results"},
            Citation("a", heading="Models", section="results"),
        ),
        ({"text": "a", "label": None, "intent": "method"}, Citation("a")),
        ({"text": float("nan"), "heading": float("nan")}, Citation("")),
    ],
)
def test_a_row_becomes_a_citation(row, expected):
    assert as_citations([row]) == as_citations(pd.DataFrame([row])) == [expected]


def test_python_objects_keep_their_places():
    expected = [Citation("a"), Citation(""), Citation("b")]
    series = pd.Series(["a", None, "b"], dtype="string")
    column = pd.DataFrame({"text": ["a", None, "b"]}).to_numpy()
    for given in (["a", None, {"Text": "b"}], expected, series, column, column.ravel()):
        assert as_citations(given) == expected
    with pytest.raises(InputError, match="got int 3"):
        as_citations([3])
