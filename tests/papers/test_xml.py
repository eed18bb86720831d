import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from citeprompt.papers import grobid
from citeprompt.papers.paper import Reference


def xref(rid, text):
    return f'<xref ref-type="bibr" rid="{rid}">{text}</xref>'


def jats(body, prolog=""):
    return f"""{prolog}<article><front><article-meta>
    <article-id pub-id-type="doi">10.1000/self</article-id>
    <title-group><article-title>A <italic>made-up</italic> paper</article-title></title-group>
    <pub-date><year>2020</year></pub-date></article-meta></front><body>{body}</body>
    <back><ref-list>
    <ref id="a"><element-citation><article-title>First.</article-title><source>J</source>
      <year>1999a</year><pub-id pub-id-type="doi">10.1000/a</pub-id></element-citation></ref>
    <ref id="b"><mixed-citation publication-type="book"><source>A book</source>
      </mixed-citation></ref>
    <ref id="c"><mixed-citation>Doe J. An untagged entry. J Ex. 2001;3:1-9.</mixed-citation></ref>
    </ref-list></back>
    <sub-article><body><p>Review {xref("a", 1)}</p></body></sub-article></article>"""


TEI = """<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc>
<titleStmt><title>A paper</title></titleStmt></fileDesc></teiHeader><text><body>
<div><head n="2">Methods</head></div><div><head n="2.1">Mice</head><p>{}</p></div></body>
<back><div><listBibl><biblStruct xml:id="b0"><analytic><title>First</title>
<idno type="DOI">10.1000/a</idno></analytic><monogr><title level="j">J</title>
<imprint><date when="1999-02"/></imprint></monogr></biblStruct>
<biblStruct xml:id="b1"/><biblStruct xml:id="b1"/></listBibl></div></back></text></TEI>"""
FIRST = 'We use <ref type="bibr" target="#b0">[1]</ref> .'
SECOND = 'See <ref type="figure">1</ref> and <ref type="bibr">(Doe, 2000)</ref>.'


def test_jats(read, cited):
    (paper,) = read({"a.nxml": jats(f"""
        <p>Known.<sup>{xref("a", 1)}&#x2013;{xref("c", 3)}</sup> Next.</p>
        <sec><label>2</label><title>Results</title><sec><title>Mouse model</title>
        <p>Before <fig><caption><title>Plot.</title>
        <p>From {xref("a b", "[1,2]")}.</p></caption></fig>
        and <!-- note -->after (Doe {xref("a", 1999)}).</p>
        <table-wrap><table><tr><td>No</td></tr><tr><td>Tool</td><td><p>{xref("b", 2)}</p></td></tr>
        </table></table-wrap></sec></sec>""")})  # fmt: skip
    assert cited(paper) == [
        *[("Known «[1–3]».", id) for id in "abc"],
        ("Before and after («Doe 1999»).", "a"),
        *[("From «[1, 2]».", id) for id in "ab"],
        ("Tool | «[2]»", "b"),
    ]
    assert (paper.id, paper.title) == ("a.nxml", "A made-up paper")
    assert (paper.year, paper.doi) == (2020, "10.1000/self")
    assert {(p.heading, p.section) for p in paper.paragraphs} == {
        (None, None),
        ("Mouse model", "results"),
    }
    assert paper.references == {
        "a": Reference("First", 1999, "10.1000/a"),
        "b": Reference("A book"),
        "c": Reference("An untagged entry", 2001),
    }


def test_a_set_of_articles(read):
    papers = read({"a.xml": f"<pmc-articleset>{jats('') * 2}</pmc-articleset>"})
    assert [paper.id for paper in papers] == ["a.xml#1", "a.xml#2"]


@pytest.mark.parametrize("text", [f"{FIRST} {SECOND}", f"<s>{FIRST}</s><s>{SECOND}</s>"])
def test_tei(read, cited, text):
    (paper,) = read({"a.tei.xml": TEI.format(text)})
    assert cited(paper) == [("We use «[1]».", "b0"), ("See 1 and («Doe, 2000»).", None)]
    assert [(p.heading, p.section) for p in paper.paragraphs] == [("Mice", "methodology")]
    assert paper.references["b0"] == Reference("First", 1999, "10.1000/a")


@pytest.mark.parametrize(
    ("prolog", "encoding"),
    [
        ('\r\n<?xml version="1.0"?>', "utf-8-sig"),
        ('<?xml version="1.0" encoding="ISO-8859-1"?>', "latin-1"),
        ("", "utf-16"),
    ],
)
def test_declared_encodings(read, prolog, encoding):
    (paper,) = read({"a.xml": jats("<p>Café</p>", prolog).encode(encoding)})
    assert paper.paragraphs[0].text == "Café"


def test_entities_are_spelled_but_never_fetched(read, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    (tmp_path / "a.dtd").write_text("<!BROKEN, so reading it would fail")
    prolog = f"""<!DOCTYPE article SYSTEM "{tmp_path.as_uri()}/a.dtd" [<!ENTITY own "ours">
        <!ENTITY file SYSTEM "{tmp_path.as_uri()}/private.txt">]>"""
    (paper,) = read({"a.xml": jats("<p>&alpha;&ndash;&own;&file;.</p>", prolog)})
    assert paper.paragraphs[0].text == "α–ours."


LAUGHS = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (jats("<p>&e11;</p>", f'<!DOCTYPE article [<!ENTITY e0 "ha">{LAUGHS}]>'), "amplification"),
        (jats("<sec>" * 300 + "</sec>" * 300), "depth"),
        (jats("<p>"), "line 4: this is not well-formed"),
        (jats("<p>Café</p>").encode("latin-1"), "not UTF-8"),
        ("<html><article/></html>", "not JATS or TEI"),
        ("", "empty"),
    ],
    ids=range(6),
)
def test_bad_xml_names_its_cause(read, content, cause):
    (failure,) = read({"a.xml": content})
    assert cause in str(failure)


@pytest.fixture
def server(monkeypatch):
    """A stand-in for GROBID on the loopback address, which gives its `replies` in turn."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.requests.append(
                (self.path, self.rfile.read(int(self.headers["Content-Length"])))
            )
            status, body = server.replies.pop(0)
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    monkeypatch.setattr(grobid, "PAUSE", 0)
    monkeypatch.setattr(grobid, "ATTEMPTS", 3)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_grobid_is_asked_again_when_busy(read, cited, server):
    server.replies = [(503, ""), (503, ""), (200, TEI.format(FIRST))]
    paper, _ = read({"a.pdf": b"%PDF-1.4 made up", "b.xml": jats("")}, server.url + "/")
    assert (paper.id, cited(paper)) == ("a.pdf", [("We use «[1]».", "b0")])
    assert [path for path, _ in server.requests] == ["/api/processFulltextDocument"] * 3
    form = server.requests[-1][1]
    assert b'name="input"' in form
    assert b"%PDF-1.4 made up" in form
    assert b'name="consolidateHeader"\r\n\r\n0' in form


@pytest.mark.parametrize(
    ("replies", "cause"),
    [
        ([(503, "")] * 3, "still busy"),
        ([(204, "")], "no text"),
        ([(500, "[BAD_INPUT_DATA] failed")], "500: [BAD_INPUT_DATA]"),
        ([(307, "")], "answered 307"),
        ([(200, "<html/>")], "Is it GROBID?"),
    ],
)
def test_grobid_failures(read, server, replies, cause):
    server.replies = list(replies)
    (failure,) = read({"a.pdf": b"%PDF-1.4"}, server.url)
    assert (failure.source, len(server.requests)) == ("a.pdf", len(replies))
    assert cause in failure.cause


def test_grobid_that_has_stopped(read, server):
    server.shutdown()
    server.server_close()
    (failure,) = read({"a.pdf": b"%PDF-1.4"}, server.url)
    assert "did not answer" in failure.cause
