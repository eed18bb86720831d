import gzip
import io
import pickle
import random
import subprocess
import sys
import tarfile
import zipfile

import pytest

from citeprompt.errors import InputError
from citeprompt.papers import formats
from citeprompt.papers.citations import citations_of
from citeprompt.papers.read import Failure, read_papers, read_source
from citeprompt.papers.sources import find_sources, holds_papers

XML = b'<article><body><p>So <xref ref-type="bibr" rid="a">1</xref>.</p></body></article>'
TEX = rb"\documentclass{article}\begin{document}\section{A}So \cite{a}. \input{part}\end{document}"
JSON = (
    b'{"paper_id": "7", "body_text": [{"text": "So 1", "cite_spans": [{"start": 3, "end": 4}]}]}\n'
)


def tar(files, mode="w:gz"):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode=mode) as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(data, str):
                member.type, member.linkname = tarfile.SYMTYPE, data
                archive.addfile(member)
            else:
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()


def names(items):
    return [f"!{item.source}" if isinstance(item, Failure) else item.id for item in items]


def test_a_folder_gives_its_papers_and_nothing_else(read):
    others = ["README.md", "SOURCE.md", ".hidden.xml", ".git/a.xml", "a.png", "a.bib", "rows.csv"]
    files = {"b/x.XML": XML, "source/x.xml": XML, "c.docx": b"PK", "cut.json": b'{"paper_id": '}
    files |= {"metrics.json": b'{\n"f1": 1}', "rows.jsonl": b'{"text": "a"}\n{"text": "b"}'}
    items = read(dict.fromkeys(others, XML) | files)
    assert names(items) == ["b/x.XML", "!c.docx", "!cut.json, line 1", "source/x.xml"]
    assert "not a paper format" in items[1].cause


def test_named_files(tmp_path):
    files = {"b/paper.tex": TEX, "b/part.tex": b"\\cite{a}", "b/a.bib": b"", "a/paper.tex": TEX}
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    sources = list(find_sources([*(tmp_path / name for name in files), tmp_path / "a"]))
    assert [source.name for source in sources] == ["b/paper.tex", "a/paper.tex"]
    assert pickle.loads(pickle.dumps(sources)) == sources
    with pytest.raises(InputError, match=r"gone\.pdf: there is no such file"):
        find_sources([tmp_path, tmp_path / "gone.pdf"])


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        ("a.jsonl", JSON, True),
        ("a.jsonl.gz", gzip.compress(JSON), True),
        ("a.pdf", b"", True),
        ("a.jsonl", b'{"text": "the \\"body_text\\": key", "label": "method"}', False),
        ("a.CSV.gz", b"", False),
    ],
    ids=range(5),
)
def test_papers_or_a_table(tmp_path, name, data, expected):
    (tmp_path / name).write_bytes(data)
    assert holds_papers(tmp_path / name) is expected


@pytest.mark.parametrize(
    ("name", "pack"), [("a.zip", zipped), ("a.tar.gz", tar), ("a.tar", lambda f: tar(f, "w"))]
)
def test_archives_of_many_papers(read, name, pack):
    files = {"x.nxml": XML, "bad.xml": b"<a>", "s.jsonl.gz": gzip.compress(JSON), "a.png": b"x"}
    files |= {"1234.5678.gz": gzip.compress(TEX), "in.tgz": tar({"y.xml": XML})}
    files |= {"p/main.tex": TEX, "p/part.tex": b"And \\cite{b}.", "scan.pdf": b"%PDF-"}
    items = read({name: pack(files)})
    inside = "x.nxml !bad.xml,_line_1 7 1234.5678.gz in.tgz/y.xml p/main.tex !scan.pdf"
    assert [n.replace(f"{name}/", "").replace(" ", "_") for n in names(items)] == inside.split()
    assert [row.reference_id for row in citations_of(items[5])] == ["a", "b"]


@pytest.mark.parametrize("name", ["2004.14974", "2004.14974v2.tar.gz"])
def test_arxiv_downloads(read, name):
    assert names(read({name: gzip.compress(TEX)})) == [name]
    files = {"main.tex": TEX, "main.bbl": b"\\bibitem{a} A.", "template.tex": TEX}
    files |= {"._main.tex": b"\0", "unused.pdf": b"%PDF-", "anc/data.xml": b"<data/>"}
    assert names(read({name: tar(files)})) == [f"{name}/main.tex"]


def test_archives_stay_inside_their_folder(read, tmp_path):
    (tmp_path / "private.tex").write_text("private")
    files = {"main.tex": TEX, "part.tex": str(tmp_path / "private.tex")}
    *failures, paper = read({"a.tgz": tar(files | {"../up.tex": TEX, f"{tmp_path}/out.tex": TEX})})
    assert [failure.cause for failure in failures] == ["its path leads outside the archive."] * 2
    assert "private" not in str(paper)
    assert not (tmp_path / "out.tex").exists()


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.zip", zipped({"b.zip": zipped({"c.zip": zipped({"d.zip": zipped({})})})}), "nested"),
        ("a.zip", zipped({"a.xml": XML})[:-30], "cut short"),
        ("a.zip", zipped({"a.png": b"x"}), "holds no papers"),
        ("a.zip", zipped({"a.xml": b"<" * 2**21}), "limit for one paper"),
        ("a.tar", tar({"a.xml": XML, "b.xml": XML}, "w")[:1100], "cut short"),
        ("a.tgz", tar({"a" * 2**21: b""}), "header is too large"),
        ("a.json", b'{"body_text": ' + b"[" * 10**5, "nested too deeply"),
    ],
    ids=range(7),
)
def test_limits_and_damage(read, monkeypatch, name, data, cause):
    monkeypatch.setattr(formats, "MAX_PAPER_BYTES", 2**20)
    assert cause in read({name: data})[-1].cause


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.xml", XML),
        ("a.tex", TEX),
        ("a.json", JSON),
        ("a.md", b"---\na: b\n---\n# A\n[@a; @b] @c"),
    ],
    ids=range(4),
)
def test_mangled_papers_are_read_or_refused_in_words(read, name, data):
    rng = random.Random(0)
    for _ in range(100):
        mangled = bytearray(data)
        for _ in range(3):
            at, source = rng.randrange(len(mangled)), rng.randrange(len(data))
            mangled[at : at + rng.randrange(3)] = data[source : source + rng.randrange(9)]
        for item in read({name: bytes(mangled)}):
            if isinstance(item, Failure):
                assert "can't be read (" not in item.cause, bytes(mangled)
            else:
                assert all(0 <= c.start < c.end <= len(c.text) for c in citations_of(item))


def test_reading_imports_nothing_heavy():
    code = "import sys, citeprompt.papers.read; print({'torch', 'pandas', 'lxml'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("name", "markers"),
    [
        ("doc2json/24e6b80e.flat.json", 101),
        ("s2orc-api/s2orc-sample.jsonl.gz", 123),
        ("s2orc-2020", 98),
        ("jats/pone.0115884.xml", 39),
        ("jats/biorxiv-2022.03.15.484463.xml", 84),
        ("tei/2312.07559.sentences.tei.xml", 93),
        ("latex/2004.14974.tar.gz", 49),
        ("latex/broman2020", 32),
        ("markdown/pygetpapers", 12),
    ],
)
def test_real_papers(shared, name, markers):
    papers = [p for source in find_sources(shared / "papers" / name) for p in read_source(source)]
    assert sum(len(p.markers) for paper in papers for p in paper.paragraphs) == markers


def test_doc2json_and_jats_agree(shared):
    rows = [
        [(row.text[row.start : row.end], row.reference_year) for row in citations_of(paper)]
        for name in ("jats/PMC5828200.nxml", "doc2json/PMC5828200.json")
        for paper in read_papers(shared / "papers" / name)
    ]
    assert rows[0] == rows[1]
