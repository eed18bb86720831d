"""`extract`: the citations of papers, ready to be labelled."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from citeprompt.files import PathName, as_paths
from citeprompt.inference.delivery import Sink, deliver
from citeprompt.inference.inputs import gather_papers
from citeprompt.inference.job import Job
from citeprompt.inference.reading import Outcome

if TYPE_CHECKING:
    import pandas as pd


def extract(
    papers: PathName | Iterable[PathName],
    out: PathName | Sink | None = None,
    *,
    format: str | None = None,
    grobid: str | None = None,
    scheduler: str | None = None,
    workers: int | None = None,
    overwrite: bool = False,
) -> "pd.DataFrame | Outcome":
    """One row for each marker and cited work, with an empty `label`. It returns as `classify`."""
    job = Job(gather_papers(as_paths(papers)), grobid=grobid, scheduler=scheduler, workers=workers)
    return deliver(job, out, format, overwrite)
