import io
import json
import logging
import tarfile
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from citeprompt.data.benchmarks import BENCHMARKS
from citeprompt.data.dataset import choose_scheme, load_dataset
from citeprompt.errors import InputError

SIX = ["Background", "Extends", "Uses", "Motivation", "CompareOrContrast", "Future"]


def labelled(path, *labels):
    path.write_text("text,label\n" + "".join(f"Row {n}.,{it}\n" for n, it in enumerate(labels)))
    return path


def test_the_starter_table(caplog):
    with caplog.at_level(logging.INFO, "citeprompt"):
        data = load_dataset("starter")
    assert "built-in scheme scicite" in caplog.text
    assert Counter(it.label for it in data.train) == dict.fromkeys(data.scheme.names, 30)
    assert Counter(it.label for it in data.test) == dict.fromkeys(data.scheme.names, 15)
    assert len({it.text for it in data.train + data.test}) == 135
    assert list(data.checksums) == ["train.csv", "test.csv"]


def test_one_file_keeps_its_order_and_its_unlabelled_rows(tmp_path):
    data = load_dataset(labelled(tmp_path / "mine.csv", " Praise", "", "critique", "PRAISE"))
    assert [it.label for it in data.train] == ["Praise", None, "critique", "Praise"]
    assert (data.name, data.scheme.name, data.dev, data.test) == ("mine", "custom", [], [])


def test_a_label_with_no_text_is_not_learnt(tmp_path, caplog):
    (tmp_path / "t.csv").write_text("text,label\nOne.,a\n,2 rows\nTwo.,b\n")
    assert [it.label for it in load_dataset(tmp_path / "t.csv").train] == ["a", None, "b"]
    assert "line 3: a row with no text" in caplog.text


def test_the_scheme_follows_the_labels():
    assert choose_scheme(["Result", "METHOD", "background", None, float("nan")]).name == "scicite"
    assert choose_scheme(SIX).name == "acl-arc"
    assert choose_scheme(range(6)).names == list("012345")
    part = choose_scheme(["Method", "background"])
    assert (part.name, part.names) == ("custom", ["background", "method"])
    assert "technique" in part.labels[1].anchors
    with pytest.raises(InputError, match="there are 1"):
        choose_scheme(["only", "Only"])


def test_a_label_outside_the_scheme(tmp_path):
    labelled(tmp_path / "train.csv", "background", "method", "result")
    labelled(tmp_path / "Test.CSV", "method", "reslt")
    with pytest.raises(InputError, match=r"Test.CSV, line 3: .*Did you mean 'result'"):
        load_dataset(tmp_path)
    with pytest.raises(InputError, match=r"train.csv, line 3: the label 'method'"):
        load_dataset(tmp_path, "acl-arc")


def test_what_a_folder_must_hold(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'scicite'"):
        load_dataset("scicit")
    labelled(tmp_path / "train.csv", "a", "b")
    with pytest.raises(InputError, match="no test table"):
        load_dataset(tmp_path)
    labelled(tmp_path / "test.csv", "a")
    labelled(tmp_path / "validation.csv", "b")
    assert [it.label for it in load_dataset(tmp_path).dev] == ["b"]
    labelled(tmp_path / "train.tsv", "a", "b")
    with pytest.raises(InputError, match="could each be the train split"):
        load_dataset(tmp_path)


def archive():
    labels = ("background", "method", "result")
    rows = "".join(json.dumps({"string": "A [1].", "label": it}) + "\n" for it in labels).encode()
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name in ("train", "dev", "test", "._train", "scaffolds/sections-scaffold-train"):
            member = tarfile.TarInfo(f"scicite/{name}.jsonl")
            member.size = len(rows)
            tar.addfile(member, io.BytesIO(rows))
    return packed.getvalue()


@pytest.fixture
def server(monkeypatch, tmp_path):
    """Stands in for the benchmarks' hosts. Each request takes one (status, body, length)."""
    replies = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body, length = replies.pop(0)
            self.send_response(status)
            if length:
                self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        for name, urls in BENCHMARKS.items():
            local = [f"http://127.0.0.1:{http.server_port}/{it.split('/')[-1]}" for it in urls]
            monkeypatch.setitem(BENCHMARKS, name, local)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("CITEPROMPT_CACHE", str(tmp_path / "cache"))
        yield replies
        http.shutdown()


def test_a_benchmark_is_downloaded_once_and_only_kept_whole(server, caplog):
    caplog.set_level(logging.INFO, "citeprompt")  # with the progress bar
    whole = archive()
    for reply in [
        (404, b"", None),
        (200, whole[:100], len(whole)),
        (200, whole[:-4], None),
        (200, b"<html>Log in</html>", None),
    ]:
        server.append(reply)
        with pytest.raises(InputError, match="citeprompt run --data starter"):
            load_dataset("scicite")
    server.append((200, whole, len(whole)))
    first = load_dataset("scicite")
    assert first == load_dataset("SciCite")
    assert (first.name, first.scheme.name, len(first.dev)) == ("scicite", "scicite", 3)
    assert first.paths[0].with_name("sections-scaffold-train.jsonl").exists()


def test_3c_in_its_later_layout(server):
    header = "core_id\tcitation_context\tcite_context_paragraph\tcitation_class_label\n"
    rows = "".join(f'7\t"By #AUTHOR_TAG, ""too"""\t[\'a\']\t{it}\n' for it in range(6))
    server += [(200, (header + rows).encode(), None)] * 2
    data = load_dataset("3c")
    assert (data.scheme.name, data.test[5].label) == ("3c", "Uses")
    assert data.test[5].text == 'By #AUTHOR_TAG, "too"'


@pytest.mark.parametrize(
    ("name", "sizes", "unmarked"),
    [
        ("scicite", (8243, 916, 1861), 2),
        ("acl-arc", (1688, 114, 139), 0),
        ("3c", (3000, 0, 1000), 3),
    ],
)
def test_the_real_benchmarks(shared, server, monkeypatch, name, sizes, unmarked):
    monkeypatch.setenv("CITEPROMPT_DATA", str(shared))
    data = load_dataset(name)
    assert (data.scheme.name, tuple(map(len, (data.train, data.dev, data.test)))) == (name, sizes)
    assert sum(it.start is None for it in data.train) == unmarked
