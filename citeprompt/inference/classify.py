"""`classify`: the intent of each citation in sentences, tables or papers."""

from typing import TYPE_CHECKING, Any

from citeprompt.files import PathName
from citeprompt.inference.delivery import Sink, deliver
from citeprompt.inference.inputs import gather
from citeprompt.inference.job import Job
from citeprompt.inference.load import DEFAULT_MODEL, load_model
from citeprompt.inference.reading import Outcome
from citeprompt.model import Model

if TYPE_CHECKING:
    import pandas as pd


def classify(
    inputs: Any,
    model: PathName | Model = DEFAULT_MODEL,
    out: PathName | Sink | None = None,
    *,
    format: str | None = None,
    tally: PathName | None = None,
    suggest: int | None = None,
    grobid: str | None = None,
    scheduler: str | None = None,
    workers: int | None = None,
    overwrite: bool = False,
) -> "pd.DataFrame | Outcome":
    """Add `intent`, `confidence` and `p_<label>` to every citation.

    `inputs` is a sentence, a list of sentences, dicts or `Citation`s, a DataFrame, or the paths
    of tables and papers. `model` is a built-in model's name, a folder, or a loaded model.

    Without `out`, the result is a DataFrame, and `attrs["failures"]` lists the papers that could
    not be read. With it, rows stream to that file or folder of parts, and the result holds only
    `rows`, `papers` and `failures`. The other options are the command's: see docs/classifying.md.
    """
    loaded, name = (model, None) if isinstance(model, Model) else (load_model(model), model)
    job = Job(gather(inputs), loaded, name, grobid, scheduler, workers)
    return deliver(job, out, format, overwrite, tally, suggest)
