import json
import random
import subprocess
import sys
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

import pandas as pd
import pytest

import citeprompt
from citeprompt import Citation, InputError, classify, extract
from citeprompt.data.dataset import load_dataset
from citeprompt.inference import intents

ADDED = ["intent", "confidence", "p_background", "p_method", "p_result"]


def test_sentences_in_any_python_form(model):
    assert classify("We use the tool of [1].", model).intent.tolist() == ["method"]
    given = ["We agree with [2].", "", {"text": "Known [3].", "id": 7}, Citation("We use [4].")]
    frame = classify(given, model)
    assert frame.intent.fillna("none").tolist() == ["result", "none", "background", "method"]
    assert frame.confidence[0] == frame.p_result[0] > 0.4
    assert frame.loc[1, ADDED].isna().all()
    assert list(classify([], model).columns) == ["text", *ADDED]


def test_a_dataframe_keeps_its_index_and_types(model):
    given = pd.DataFrame(
        {"Text": ["We use [1].", None], "intent": pd.Categorical(["x", "y"]), 3: [1, 2]},
        index=["a", "a"],
    )
    frame = classify(given, model)
    assert list(frame.columns) == ["Text", "input_intent", 3, *ADDED]
    pd.testing.assert_frame_equal(
        frame.iloc[:, :3], given.rename(columns={"intent": "input_intent"})
    )
    assert frame.intent.iloc[0] == "method"
    assert classify(given.iloc[:0], model).shape == (0, 8)


@pytest.mark.parametrize("name", ["gone.csv", "papers", "my papers/A study (2020).pdf", "./a b"])
def test_a_mistyped_path_is_not_taken_for_a_sentence(model, name):
    with pytest.raises(InputError, match="no such file"):
        classify(name, model)


def test_a_table_keeps_its_rows_and_columns(classify_command, tmp_path, model):
    (tmp_path / "in.csv").write_text(
        "id,text,intent,input_intent,Confidence\n007,We use [1].,a,b,1.50\n,,,,\n8,,c,d,2\n"
    )
    assert classify_command("in.csv", "--out", "new/out.csv")[:2] == (0, "")
    header, first, second = (tmp_path / "new/out.csv").read_text().splitlines()
    assert header == "id,text,input_input_intent,input_intent,input_Confidence," + ",".join(ADDED)
    assert first.startswith("007,We use [1].,a,b,1.50,method,0.")
    assert second == "8,,c,d,2,,,,,"


def test_order_holds_across_chunks_and_tables(model, tmp_path, monkeypatch):
    monkeypatch.setattr(intents, "_CHUNK", 7)
    chance = random.Random(0)
    texts = [f"{chance.choice(['use', 'agree', 'see'])} [{number}]" for number in range(60)]
    pd.DataFrame({"text": texts[:25]}).to_csv(tmp_path / "a.csv", index=False)
    pd.DataFrame({"string": texts[25:]}).to_parquet(tmp_path / "b.parquet")
    frame = classify(tmp_path, model)
    assert frame.text.fillna(frame.string).tolist() == texts
    alone = [model.predict_proba([Citation(text)]).max() for text in texts]
    assert frame.confidence.tolist() == pytest.approx(alone, abs=1e-6)


def test_a_model_sees_the_same_citations_from_a_paper_and_from_its_rows(model, corpus, tmp_path):
    classify(corpus, model)
    from_papers = list(model.scorer.seen)
    for format in ("csv", "xlsx", "jsonl", "parquet"):
        model.scorer.seen.clear()
        extract(corpus, tmp_path / f"rows.{format}")
        classify(tmp_path / f"rows.{format}", model)
        assert model.scorer.seen == from_papers


def test_extract_gives_rows_to_label(corpus):
    frame = extract(corpus / "b.jsonl")
    assert (len(frame), frame.columns[-1], frame.label.isna().all()) == (6, "label", True)
    row = frame.iloc[1]
    assert row.text[row.start : row.end] == "[2]"
    assert (row.paper, row.paper_year, row.section) == ("b-0", 2021, "methodology")
    assert (row.reference_id, row.reference_title, row.reference_year) == ("b2", "A tool", 2001)


def test_rows_in_a_pipe_and_a_summary_in_a_terminal(classify_command, corpus, monkeypatch):
    code, out, _ = classify_command("We use the tool of [1].", "We agree with [2].")
    assert (code, [json.loads(it)["intent"] for it in out.splitlines()]) == (
        0,
        ["method", "result"],
    )
    assert classify_command(corpus, "--format", "tsv")[1].startswith("paper\theading\t")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "18 citations" in classify_command(corpus)[1]


def test_a_page_understands_a_benchmarks_columns(classify_command, tmp_path):
    (tmp_path / "in.jsonl").write_text('{"string": "We use a <b>tool [1]."}')
    assert classify_command("in.jsonl", "--out", "page.html")[0] == 0
    assert "We use a &lt;b&gt;tool" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_a_bad_paper_is_listed_and_the_rest_are_written(classify_command, corpus, model):
    (corpus / "a.xml").write_text("<article><body>")
    (corpus / "e.docx").write_text("PK")
    code, _, err = classify_command(corpus, "--out", "out.csv")
    assert (code, err.count("failed: "), len(pd.read_csv("out.csv"))) == (2, 2, 18)
    assert [it[:5] for it in classify(corpus, model).attrs["failures"]] == ["a.xml", "e.doc"]
    code, _, err = classify_command(corpus / "e.docx", "--out", "out.csv")
    assert (code, err.count("e.docx"), len(pd.read_csv("out.csv"))) == (2, 1, 18)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["in.csv", "--out", "./in.csv"], "would destroy"),
        (["in.csv", "--out", "link.csv"], "would destroy"),
        (["in.csv", "--out", "."], "would destroy"),
        (["in.csv", "--tally", "in.csv"], "would destroy"),
        (["my papers", "--out", "my papers/b.jsonl"], "would destroy"),
        (["in.csv", "--out", "model/citeprompt.json"], "would destroy"),
        (["in.csv", "--out", "a.csv", "--tally", "a.csv"], "a file of its own"),
        (["in.csv", "--out", "a.cvs"], "Choose from: csv"),
        (["in.csv", "--suggest", "0"], "from 1 up"),
        (["in.csv", "We use [1]."], "no such file"),
    ],
)
def test_bad_usage_is_refused_before_any_work(
    classify_command, corpus, tmp_path, model, words, message
):
    (tmp_path / "in.csv").write_text("text\nWe use [1].\n")
    (tmp_path / "link.csv").symlink_to("in.csv")
    code, _, err = classify_command(*words)
    assert (code, message in err, model.scorer.seen) == (2, True, [])
    assert (tmp_path / "in.csv").read_text() == "text\nWe use [1].\n"


def test_the_tally_and_its_twin(classify_command, corpus, model):
    for out in ("out.csv", "parts", "parts"):
        assert classify_command(corpus, "--out", out, "--tally", "works.parquet")[0] == 0
        for works in (pd.read_parquet("works.parquet"), citeprompt.tally(out)):
            top = works.iloc[0]
            assert (len(works), top.reference_title, top.citations, top.papers) == (
                7,
                "A tool",
                12,
                6,
            )
            assert (top.papers_method, top.papers_background) == (6, 0)
            assert list(top.cited_by_result)[:2] == ["b-0", "b-1"]
    assert citeprompt.tally(classify(corpus, model)).equals(citeprompt.tally("out.csv"))


def test_a_part_with_no_rows_does_not_stop_the_tally(model, corpus, tmp_path):
    (corpus / "a.json").write_text('{"paper_id": "a", "body_text": [{"text": "No markers."}]}')
    done = classify(corpus, model, tmp_path / "out", format="jsonl", tally=tmp_path / "works.csv")
    assert (done.papers, done.failures) == (7, [])
    assert len(pd.read_csv(tmp_path / "works.csv")) == len(citeprompt.tally(tmp_path / "out")) == 7


def test_suggestions_are_unsure_new_and_spread(model, tmp_path):
    rows = [
        {"text": f"{word} [{number}]", "paper": f"p{number % 10}", "label": None}
        for word in ("use", "agree", "see")
        for number in range(1000)
    ]
    everything = classify(rows, model)
    least_sure = everything.text[everything.confidence.idxmin()]
    given = [*rows, *rows, {"text": least_sure.upper(), "label": "method"}]
    chosen = classify(given, model, suggest=9)
    assert Counter(chosen.intent) == {"background": 3, "method": 3, "result": 3}
    assert (chosen.text.nunique(), chosen.paper.nunique()) == (9, 9)
    assert least_sure not in set(chosen.text)
    limits = everything.groupby("intent").confidence.quantile(0.1)
    assert (chosen.confidence < chosen.intent.map(limits)).all()


def test_run_reads_suggestions_as_unlabelled(classify_command, corpus):
    assert classify_command(corpus, "--suggest", 99, "--out", "next.xlsx")[0] == 0
    rows = load_dataset("next.xlsx", "scicite").train
    assert (len(rows), {it.label for it in rows}) == (13, {None})


def test_labels_are_not_written_over_unasked(cli, classify_command, corpus):
    for _ in range(2):
        assert cli("extract", corpus, "--out", "rows.csv")[0] == 0
    pd.read_csv("rows.csv").assign(label="method").to_csv("rows.csv", index=False)
    assert "holds labels" in cli("extract", corpus, "--out", "rows.csv")[2]
    assert "holds labels" in classify_command(corpus, "--suggest", 3, "--out", "rows.csv")[2]
    assert cli("extract", corpus, "--out", "rows.csv", "--overwrite")[0] == 0
    assert pd.read_csv("rows.csv").label.isna().all()


def test_pdfs_go_to_the_grobid_that_is_named(cli, tmp_path):
    tei = (
        b'<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><body><div><p>We use the tool of '
        b'<ref type="bibr">[1]</ref>.</p></div></body></text></TEI>'
    )

    class Grobid(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(tei)

    (tmp_path / "a.pdf").write_bytes(b"%PDF-1.4")
    with HTTPServer(("127.0.0.1", 0), Grobid) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        code, out, _ = cli("extract", tmp_path / "a.pdf", "--grobid", address)
    assert (code, json.loads(out)["text"]) == (0, "We use the tool of [1].")


def test_a_table_needs_no_heavy_library(tiny_exported, tmp_path):
    (tmp_path / "in.csv").write_text("text\nWe use [1].\n")
    script = (
        "import sys; from citeprompt.cli import main; assert main(sys.argv[1:]) == 0\n"
        "assert not {'pandas', 'pyarrow', 'torch', 'loky', 'lxml', 'rich'} & set(sys.modules)"
    )
    words = ["classify", "in.csv", "--model", tiny_exported, "--out", "out.jsonl"]
    subprocess.run([sys.executable, "-c", script, *words], cwd=tmp_path, check=True)
