"""`tally`: the cited works of rows that are classified already."""

from typing import TYPE_CHECKING, Any

from citeprompt.data.columns import standard_rows
from citeprompt.errors import InputError
from citeprompt.inference.delivery import as_frame
from citeprompt.inference.inputs import gather
from citeprompt.inference.reading import read_shard
from citeprompt.report.tally import Tally

if TYPE_CHECKING:
    import pandas as pd


def tally(classified: Any) -> "pd.DataFrame":
    """One row for each cited work, from what `classify` gave: a DataFrame, a file or a folder."""
    inputs = gather(classified)
    names = list(inputs.columns)
    if "intent" not in names or "confidence" not in names:
        raise InputError("these rows have no intents yet. Give what classify returned or wrote.")
    ours = names[names.index("confidence") :]
    works = Tally([name.removeprefix("p_") for name in ours if name.startswith("p_")])
    for shard in inputs.shards:
        for row in standard_rows(read_shard(shard, None)[1], shard.columns):
            works.add(row)
    return as_frame(works.rows(), works.columns)
