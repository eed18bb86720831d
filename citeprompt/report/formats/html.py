"""The self-contained page of intents."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from citeprompt.data.columns import Row, standard_rows
from citeprompt.data.table import Columns
from citeprompt.report.citations_page import write_citations_page
from citeprompt.scheme import Scheme


def write(rows: Iterable[Row], columns: Columns, scheme: Scheme | None, file: IO[bytes]) -> None:
    with TemporaryDirectory(prefix="citeprompt-") as scratch:
        page = Path(scratch) / "page.html"
        write_citations_page(standard_rows(rows, columns), scheme, page)
        with page.open("rb") as written:
            shutil.copyfileobj(written, file)
