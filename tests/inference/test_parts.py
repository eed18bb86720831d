import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pandas as pd
import psutil
import pytest
from filelock import FileLock

from citeprompt import InputError, classify, extract
from citeprompt.inference import inputs
from citeprompt.inference.workers import on_cores


def rows(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def redone(model, *arguments, **options):
    """The shards that a call classified."""
    model.scorer.seen.clear()
    classify(arguments[0], model, *arguments[1:], **options)
    return "".join(sorted({it.paper[0] for it in model.scorer.seen}))


def wait_for(condition):
    for _ in range(12_000):
        if condition():
            return
        time.sleep(0.01)
    raise TimeoutError


def test_only_what_changed_is_redone(model, corpus, tmp_path, write_shard):
    out = tmp_path / "out"
    assert redone(model, corpus, out) == "bcd"
    assert redone(model, corpus, out) == ""
    write_shard(corpus / "a.jsonl")
    write_shard(corpus / "c.jsonl", papers=5)
    assert redone(model, corpus, out) == "ac"
    first, second, *_ = sorted(out.glob("*.parquet"))
    first.unlink()
    second.write_bytes(second.read_bytes()[:-1])
    assert redone(model, corpus, out) == "ab"
    assert rows(pd.read_parquet(out)) == rows(classify(corpus, model))


def test_finished_parts_are_neither_reused_nor_removed_unasked(model, corpus, tmp_path):
    out = tmp_path / "out"
    classify(corpus, model, out)
    other = replace(model, temperature=2.0)
    with pytest.raises(InputError, match="another model"):
        classify(corpus, other, out)
    (corpus / "b.jsonl").unlink()
    with pytest.raises(InputError, match=r"b\.jsonl, which is not among the inputs"):
        classify(corpus, model, out)
    assert len(pd.read_parquet(out)) == 18
    assert redone(other, corpus, out, overwrite=True) == "cd"
    assert rows(pd.read_parquet(out)) == rows(classify(corpus, other))


def test_failures_are_listed_again_until_they_are_gone(corpus, tmp_path):
    out = tmp_path / "out"
    (corpus / "a.xml").write_text("<article><body>")
    with (corpus / "c.jsonl").open("a") as shard:
        shard.write("{broken\n")
    first = extract(corpus, out)
    assert [it.source for it in first.failures] == ["a.xml, line 1", "c.jsonl, line 3"]
    assert set(extract(corpus, out).failures) == set(first.failures)
    (corpus / "a.xml").unlink()
    assert extract(corpus, out).failures == first.failures[1:]
    assert len(pd.read_parquet(out)) == 18


def test_a_changed_bibliography_is_a_changed_paper(tmp_path):
    (paper := tmp_path / "paper").mkdir()
    (paper / "main.tex").write_text(
        r"\documentclass{article}\begin{document}We use it \cite{a}.\bibliography{r}\end{document}"
    )
    for title in ("Old name", "A newer name"):
        (paper / "r.bib").write_text(f"@article{{a, title={{{title}}}, year=2001}}")
        extract(paper, paper / "out")
        assert pd.read_parquet(paper / "out").reference_title.tolist() == [title]


def test_many_small_files_share_parts(model, tmp_path, write_shard, monkeypatch):
    monkeypatch.setattr(inputs, "_FEW_SOURCES", 5)
    monkeypatch.setattr(inputs, "_GROUP", 4)
    for number in range(40):
        write_shard(tmp_path / "in" / f"p{number}.json", papers=1)
    classify(tmp_path / "in", model, tmp_path / "out")
    assert 3 < len(list((tmp_path / "out").glob("part-*"))) < 20
    write_shard(tmp_path / "in" / "p20a.json", papers=1)
    redone(model, tmp_path / "in", tmp_path / "out")
    assert 3 <= len(model.scorer.seen) < 45
    assert rows(pd.read_parquet(tmp_path / "out")) == rows(classify(tmp_path / "in", model))


def test_one_command_at_a_time(corpus, tmp_path):
    with FileLock(tmp_path / "out/_progress/lock"), pytest.raises(InputError, match="another"):
        extract(corpus, tmp_path / "out")


def test_a_pool_gives_the_rows_of_one_process(model, corpus, tmp_path):
    (corpus / "a.docx").write_text("PK")
    alone, pooled = classify(corpus, model), classify(corpus, model, workers=2)
    assert (rows(pooled), pooled.attrs) == (rows(alone), alone.attrs)
    assert redone(model, corpus, tmp_path / "out", workers=2) == "bcd"
    assert rows(pd.read_parquet(tmp_path / "out")) == rows(alone)


def test_a_paper_that_kills_its_worker_costs_only_itself():
    results = on_cores(2, lambda number: os._exit(1) if number == 2 else -number, range(5))
    assert list(results) == [0, -1, None, -3, -4]


def test_a_killed_job_goes_on_and_leaves_no_workers(tmp_path, write_shard):
    for number in range(12):
        write_shard(tmp_path / "in" / f"s{number}.jsonl", papers=150)
    out = tmp_path / "out"
    words = ["extract", tmp_path / "in", "--out", out, "--workers", "2", "--format", "csv"]
    with subprocess.Popen([sys.executable, "-m", "citeprompt", *words]) as job:
        wait_for(lambda: any(out.glob("part-*")))
        workers = psutil.Process(job.pid).children()
        job.kill()

    def ended(worker):
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(lambda: all(map(ended, workers)))
    kept = {path: path.stat().st_mtime_ns for path in out.glob("part-*")}
    extract(tmp_path / "in", out, format="csv")
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    whole = pd.concat(map(pd.read_csv, sorted(out.glob("part-*"))))
    assert rows(whole) == rows(extract(tmp_path / "in"))


@pytest.mark.parametrize("protocol", ["tcp", "tls", "nonsense"])
def test_a_scheduler_that_is_not_there(cli, corpus, protocol):
    pytest.importorskip("distributed")
    import dask

    with socket.socket() as closed, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        closed.bind(("127.0.0.1", 0))
        address = f"{protocol}://127.0.0.1:{closed.getsockname()[1]}"
        code, _, err = cli("extract", corpus, "--scheduler", address)
    assert (code, "dask scheduler --host 127.0.0.1" in err) == (2, True)


def test_a_cluster_that_loses_a_worker(tiny_exported, tmp_path, write_shard):
    distributed = pytest.importorskip("distributed")
    for number in range(10):
        write_shard(tmp_path / "in" / f"s{number}.jsonl", papers=100)
    papers, out = tmp_path / "in", tmp_path / "out"
    expected = rows(classify(papers, tiny_exported))
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        ThreadPoolExecutor() as background,
    ):
        address = cluster.scheduler_address
        job = background.submit(classify, papers, tiny_exported, out, scheduler=address)
        wait_for(lambda: job.done() or any(out.glob("part-*")))
        assert not job.done()
        psutil.Process(cluster.workers[0].pid).kill()
        assert job.result().failures == []
        assert rows(pd.read_parquet(out)) == expected
        classify(papers, tiny_exported, tmp_path / "one.parquet", scheduler=address)
        assert rows(pd.read_parquet(tmp_path / "one.parquet")) == expected
