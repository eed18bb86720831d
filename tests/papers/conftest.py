import pytest

from citeprompt.papers.citations import citations_of
from citeprompt.papers.read import Failure, read_source
from citeprompt.papers.sources import find_sources


@pytest.fixture
def read(tmp_path):
    """Write files into a folder and read all of it: `read({"a.xml": text})`."""

    def call(files, grobid=None):
        for name, content in files.items():
            path = tmp_path / "papers" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        sources = find_sources(tmp_path / "papers")
        return [item for source in sources for item in read_source(source, grobid)]

    return call


@pytest.fixture
def cited():
    """A paper's rows as (the sentence with «» around its marker, the reference's id)."""

    def call(paper):
        assert not isinstance(paper, Failure), paper
        return [
            (f"{c.text[: c.start]}«{c.text[c.start : c.end]}»{c.text[c.end :]}", c.reference_id)
            for c in citations_of(paper)
        ]

    return call
