"""The Python twin of `citeprompt build-verbalizer`."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from citeprompt.citation import Citation
from citeprompt.errors import InputError
from citeprompt.files import PathName, as_paths, protect_inputs
from citeprompt.progress import log
from citeprompt.scheme import Scheme, load_scheme
from citeprompt.verbalizer.embeddings import Embeddings, shipped_embeddings, train_embeddings
from citeprompt.verbalizer.expand import NEIGHBOURS, expand
from citeprompt.verbalizer.label_words import LabelWords, check_ending, save_label_words
from citeprompt.verbalizer.sample import FIELD, SECTION_WORDS, in_fields, sample_sections
from citeprompt.verbalizer.support import SUPPORT_SIZE, draw_support, shipped_support

DEFAULT_TEMPLATE = "prefix"


def build_verbalizer(
    scheme: PathName | Scheme = "scicite",
    corpus: PathName | Iterable[PathName] | None = None,
    encoder: PathName | None = None,
    out: PathName | None = None,
    *,
    neighbours: int = NEIGHBOURS,
    section_words: int | None = None,
    field: str | Sequence[str] | None = None,
    seed: int = 0,
    data: PathName | None = None,
    template: PathName = DEFAULT_TEMPLATE,
    frequency: bool = True,
    relevance: bool = True,
) -> LabelWords:
    """Expand a scheme's anchors into label words, and write them to `out` if it is given.

    The words come from the papers in `corpus`, or else from the shipped embeddings. With
    `encoder`, KPT's frequency and relevance refinement then prune them.
    """
    paths = as_paths(corpus)
    steps = [step for step, on in (("frequency", frequency), ("relevance", relevance)) if on]
    if corpus is not None and not paths:
        raise InputError("corpus is empty. Give it papers, or None for the shipped embeddings.")
    if not paths and (section_words is not None or field):
        raise InputError("--section-words and --field say how to read papers. Add --corpus.")
    if not encoder and (data or template != DEFAULT_TEMPLATE or not frequency or not relevance):
        raise InputError(
            "--data, --template, --no-frequency and --no-relevance say how to refine the words. "
            "Add --encoder."
        )
    size = SECTION_WORDS if section_words is None else section_words
    if size < 1 or neighbours < 0 or not 0 <= seed < 2**32:
        raise InputError(
            "--section-words must be 1 or more, --neighbours 0 or more, and --seed 0 to 2³² − 1."
        )
    fields = [field] if isinstance(field, str) else list(field or [FIELD])
    if out is not None:
        check_ending(Path(out))
        named = [it for it in (scheme, data, template) if it and not isinstance(it, Scheme)]
        protect_inputs(Path(out), [*paths, *_paper_files(paths), *named])
    labels = load_scheme(scheme)
    if encoder and paths:
        _check_prompt(str(encoder), template)
    support = _support(data, paths, fields, seed) if encoder else []

    embeddings = _corpus_embeddings(paths, size, fields, seed) if paths else shipped_embeddings()
    words = expand(labels, embeddings, neighbours)
    if encoder:
        from citeprompt.backends.refinement import refine_label_words

        refined = refine_label_words(words, str(encoder), support, template, steps)
        counts = ", ".join(f"{step} {count:,}" for step, count in refined.dropped.items())
        log.info(f"Words dropped by each step, on {len(support)} sentences: {counts}.")
        words = refined.words
    if out is not None:
        save_label_words(words, out)
    return words


def _check_prompt(encoder: str, template: PathName) -> None:
    """A slip in either name should show before the embeddings train, not after."""
    from citeprompt.backends.encoder import load_encoder
    from citeprompt.backends.template import load_templates

    load_templates(template)
    load_encoder(encoder, masked_lm=True)


def _paper_files(paths: list[Path]) -> list[Path]:
    if not paths:
        return []
    from citeprompt.papers.sources import find_sources

    return [source.path for source in find_sources(paths)]


def _corpus_embeddings(paths: list[Path], size: int, fields: list[str], seed: int) -> Embeddings:
    from citeprompt.papers.read import read_papers

    sample = sample_sections(read_papers(paths), size, fields)
    found = "".join(f"\n  {name:<14}{count:>9,}" for name, count in sample.sizes.items())
    log.info(f"Words found for each section, of {size:,} sought:{found}")
    return train_embeddings(sample, seed)


def _support(
    data: PathName | None, paths: list[Path], fields: list[str], seed: int
) -> list[Citation]:
    if data:
        from citeprompt.data.dataset import load_dataset

        return draw_support(load_dataset(data).train, seed)
    if paths:
        from citeprompt.papers.citations import citations_of
        from citeprompt.papers.read import read_papers

        papers = islice((it for it in read_papers(paths) if in_fields(it, fields)), SUPPORT_SIZE)
        drawn = draw_support((it for paper in papers for it in citations_of(paper)), seed)
        if len(drawn) == SUPPORT_SIZE:
            return drawn
        log.warning(
            f"The corpus has only {len(drawn)} citing sentences, so refinement uses the "
            f"{SUPPORT_SIZE} that ship with CitePrompt."
        )
    return shipped_support()
