"""Rendering a template of pages/ to one self-contained file."""

from pathlib import Path

from citeprompt import __version__
from citeprompt.files import atomic
from citeprompt.progress import duration
from citeprompt.report import tables

COLOURS = 8  # the classes c0 to c7 of style.css; the last is grey


def write_page(template: str, path: Path, **context: object) -> None:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("citeprompt.report", "pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(version=__version__, COLOURS=COLOURS)
    environment.filters.update(
        counted=tables.counted,
        duration=duration,
        percent=tables.percent,
        spread=tables.spread,
        number="{:,}".format,
    )
    environment.tests["best"] = lambda cell: isinstance(cell, tables.Best)
    page = environment.get_template(template).render(context)
    with atomic(path) as draft:
        # JSON and file names can hold half a surrogate pair, which UTF-8 can't.
        draft.write_text(page, encoding="utf-8", errors="replace")
